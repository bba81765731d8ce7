// Sets a host up for a trial: the channel to dshpin, the page check, the guard and the probe.
import { isMainThread } from "node:worker_threads";

/**
 * @typedef {object} Trial
 * @property {boolean} isMinimal the minimal host answers dshpin itself
 * @property {import("./guard/index.mjs").Quiet | null} quiet
 * @property {string | null} pageLibrary
 * @property {string[]} lenders
 */

/**
 * @param {Trial} trial
 * @param {import("./boot-cache/index.mjs").BootCache | null} bootCache
 */
export async function beginTrial({ isMinimal, quiet, pageLibrary }, bootCache) {
  const checkPage =
    isMainThread && pageLibrary ? (await import("./page/check.mjs")).preparePage(pageLibrary, bootCache) : undefined;
  if (isMainThread) await import("./channel.mjs");
  if (quiet) (await import("./guard/index.mjs")).installGuard(quiet);
  if (isMainThread && !isMinimal) (await import("./probe.mjs")).probe(checkPage);
}
