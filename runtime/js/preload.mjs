// Loaded with --import ahead of either host, and in the workers that they start.
import module from "node:module";
import { isMainThread } from "node:worker_threads";
import { agent, mountAgent } from "./agent.mjs";
import { startBootCache } from "./boot-cache/index.mjs";
import { installResolver } from "./resolve.mjs";
import { tolerateMarkedManifests, tolerateRacingHosts } from "./tolerance.mjs";

/**
 * @typedef {object} Settings
 * @property {string} hostModules
 * @property {string} home
 * @property {string} profile
 * @property {string} profileName
 * @property {string[]} personalSettings
 * @property {string} compileCache
 * @property {import("./boot-cache/index.mjs").BootCache | null} bootCache
 * @property {string[] | null} onPatchEdit
 * @property {import("./settings-import.mjs").SettingsImport | null} settingsImport
 * @property {import("./outcome.mjs").Outcome | null} outcome
 * @property {boolean} isSafe
 * @property {import("./trial.mjs").Trial | null} trial
 */

/** @type {Settings} */
const settings = JSON.parse(new URL(import.meta.url).searchParams.get("settings") ?? "");

// fork() would hand dshpin's flags to the agent's own programs.
process.execArgv = process.execArgv.filter((flag) => !/\/preload\.mjs\?settings=|^--min-semi-space-size=/.test(flag));

module.enableCompileCache?.(settings.compileCache);
installResolver(settings);

if (isMainThread) {
  // Node saves the cache at exit, which closing the terminal skips.
  setTimeout(() => module.flushCompileCache?.(), 10_000).unref();
  tolerateMarkedManifests();
  tolerateRacingHosts(settings.home);
  if (settings.settingsImport) (await import("./settings-import.mjs")).importByCopy(settings.settingsImport);
  if (settings.bootCache) await startBootCache(settings, settings.bootCache);
  mountAgent(settings);
  if (settings.onPatchEdit) {
    const { watchPatches } = await import("./patch-watch.mjs");
    const folders = agent?.isolated ? [settings.profile] : [settings.profile, settings.home];
    watchPatches(folders, settings.onPatchEdit);
  }
  if (settings.isSafe) (await import("./safe.mjs")).hideHomePatch(settings.home);
  if (settings.outcome) (await import("./outcome.mjs")).watchOutcome(settings.outcome);
}
if (settings.trial) await (await import("./trial.mjs")).beginTrial(settings.trial, settings.bootCache);
