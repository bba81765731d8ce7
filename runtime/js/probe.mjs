// Watches the dsh host boot. It starts ahead of the host, as a row of the tree could not, so that it
// sees every failure before the host tears the tree down.
import { Server } from "node:net";
import { pathToFileURL } from "node:url";
import { describe, excuse } from "./causes.mjs";
import { serve } from "./channel.mjs";
import { interfere } from "./guard/interference.mjs";
import { intercept } from "./intercept.mjs";
import {
  blame,
  endsWithin,
  importModule,
  inspect,
  isolateFailures,
  loaderModule,
  observe,
  quiescence,
  stall,
} from "./rows.mjs";
import { runningRow } from "./running-row.mjs";

/** @typedef {import("./rows.mjs").Report} Report */

/** The arguments that let each app start unattended, by the row that reads them. */
const APP_ARGS = new Map([
  ["@deepseek-ai/dsh-web-app/startup", ["--no-open"]],
  ["@deepseek-ai/dsh-headless/startup", ["probe"]],
]);
/** It would call the model and exit. */
const TASK_RUNNER = "@deepseek-ai/dsh-headless";
const WEB_SERVER = "@deepseek-ai/dsh-host-webserver";
/** How long the launcher may go on after the tree is up; one that never returns has not failed. */
const LAUNCHER_SECONDS = 3;
const NOT_UNDERSTOOD = "dshpin does not know how this host starts its plugins";

/** @type {import("./rows.mjs").Context | undefined} */
let ctx;
/** @type {import("./rows.mjs").Entry | undefined} The first entry, which holds the profile's tree. */
let holderEntry;
/** @type {Server | undefined} */
let webServer;
/** @type {PromiseWithResolvers<boolean>} False if rows are still starting, held up by the guard. */
const mounted = Promise.withResolvers();
/** @type {PromiseWithResolvers<void>} Until then the host waits, since it would undo a tree that failed. */
const inspected = Promise.withResolvers();
/** @type {{failure: string, unverified?: string} | undefined} The first error that belongs to no row. */
let crash;

/**
 * @param {import("./page/check.mjs").PageCheck | undefined} checkPage
 */
export function probe(checkPage) {
  serve({ context: () => ctx, settle: ({ seconds }) => settle(seconds, checkPage) });
  if (!loaderModule?.Entry?.prototype.update || !loaderModule.EntryTree?.prototype.import) return;
  process.on("uncaughtException", noteCrash);
  isolateFailures(importUnattended);
  intercept(loaderModule.Entry.prototype, "update", (run, [row], entry) =>
    ctx ? run() : mount(run, entry.ctx.root, row.id),
  );
  // Its schema has judged the port by now, and the running host may hold that one.
  intercept(Server.prototype, "listen", (run, args, server) => {
    if (runningRow.getStore()?.options.name !== WEB_SERVER) return run();
    webServer ??= server;
    args.splice(0, args.length, 0, "127.0.0.1", ...args.filter((argument) => typeof argument === "function"));
    return run();
  });
}

/**
 * @param {string} name
 * @param {() => unknown} load
 */
async function importUnattended(name, load) {
  const args = APP_ARGS.get(name);
  const given = /** @type {{get(): string[]} | undefined} */ (ctx?.get("cmdlineArgs"));
  if (args && given?.get().length === 0) given.get = () => args;
  return name === TASK_RUNNER ? Object.assign({}, await load(), { apply() {} }) : load();
}

/**
 * @param {() => Promise<void>} startTree
 * @param {import("./rows.mjs").Context} root
 * @param {string} holderId
 */
async function mount(startTree, root, holderId) {
  ctx = root;
  holderEntry = ctx.loader.store[holderId];
  ctx.set("appExit", (/** @type {number} */ code) => {
    interfere("is an app that ends by itself");
    noteCrash(new Error(`it ends the host with code ${code}`));
  });
  observe(ctx);
  // The host's listener would exit before dshpin has the report.
  process.removeAllListeners("unhandledRejection").on("unhandledRejection", noteCrash);
  const done = new AbortController();
  stall(ctx.loader, done.signal).then(() => mounted.resolve(false));
  await startTree();
  await quiescence(ctx.loader);
  mounted.resolve(true);
  done.abort();
  await inspected.promise;
}

/**
 * An error that nothing catches ends a real boot. Here the other rows go on, so that each is judged.
 * @param {unknown} error
 */
function noteCrash(error) {
  const owner = runningRow.getStore();
  if (owner && owner !== holderEntry) blame(owner, error);
  else crash ??= { failure: describe(error), unverified: excuse(error, owner, undefined) };
}

/**
 * The host and its plugins add rows of their own, after the one that holds the profile's tree.
 * @param {import("./rows.mjs").Entry} entry
 */
function isHosts(entry) {
  return entry.parent === ctx?.loader.root && entry !== holderEntry;
}

/** @returns {Promise<Report>} */
async function currentReport() {
  const found = ctx ? await inspect(ctx, isHosts) : { rows: [], tools: [] };
  const [holder, ...rows] = found.rows;
  const ofHolder = holder?.state === "failed" ? { failure: String(holder.detail), unverified: holder.excuse } : crash;
  return { ...found, rows, ...ofHolder };
}

/**
 * @param {number} seconds
 * @param {import("./page/check.mjs").PageCheck | undefined} checkPage
 * @returns {Promise<import("./rows.mjs").Settled>}
 */
async function settle(seconds, checkPage) {
  // Importing the running entry point waits for its top-level await.
  const launcher = importModule(pathToFileURL(process.argv[1]).href).then(() => {}, noteCrash);
  const isInTime = await endsWithin(Promise.race([mounted.promise, launcher]), seconds);
  if (!ctx) return { report: { rows: [], tools: [], ...(crash ?? { unverified: NOT_UNDERSTOOD }) }, stuck: true };

  const stuck = !isInTime || !(await mounted.promise);
  const page = webServer && checkPage?.(webServer);
  let report = await currentReport();
  const isBlamed = report.failure || report.rows.some(({ state }) => state === "failed" || state === "waiting");
  if (stuck && !isBlamed) report.failure = `the host did not come up within ${seconds} s`;
  if (!stuck && !isBlamed) {
    inspected.resolve();
    await Promise.all([endsWithin(launcher, LAUNCHER_SECONDS), page]);
    report = await currentReport();
  }
  return { report: { ...(await page), ...report }, stuck };
}
