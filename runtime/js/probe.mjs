// Watches the dsh host boot. It starts ahead of the host, as a row of the tree could not, so that it
// sees every failure before the host tears the tree down.
import { pathToFileURL } from "node:url";
import { serve } from "./channel.mjs";
import { describe, endsWithin, importModule, inspect, isolateFailures, loaderModule, quiescence } from "./rows.mjs";

/** The arguments that let each app start unattended, by the row that reads them. */
const APP_ARGS = new Map([
  ["@deepseek-ai/dsh-web-app/startup", ["--no-open", "--port", "0"]],
  ["@deepseek-ai/dsh-headless/startup", ["probe"]],
]);
/** It would call the model and exit. */
const TASK_RUNNER = "@deepseek-ai/dsh-headless";
/** How long the launcher may go on after the tree is up; one that never returns has not failed. */
const LAUNCHER_SECONDS = 3;

/** @type {import("./rows.mjs").Context | undefined} */
let ctx;
/** @type {import("./rows.mjs").Entry | undefined} */
let holderEntry;
/** @type {import("./rows.mjs").Report | undefined} */
let report;
/** @type {PromiseWithResolvers<void>} */
const mounted = Promise.withResolvers();
/** @type {PromiseWithResolvers<never>} */
const crashed = Promise.withResolvers();
crashed.promise.catch(() => {});
process.on("uncaughtException", crashed.reject);

isolateFailures(async (name, load) => {
  const args = APP_ARGS.get(name);
  const given = /** @type {{get(): string[]} | undefined} */ (ctx?.get("cmdlineArgs"));
  if (args && given?.get().length === 0) given.get = () => args;
  return name === TASK_RUNNER ? Object.assign({}, await load(), { apply() {} }) : load();
});

// The first entry is the one that holds the profile's tree.
const { prototype } = loaderModule.Entry;
const { update } = prototype;
/** @type {typeof update} */
prototype.update = async function (...args) {
  if (ctx) return update.apply(this, args);
  ctx = this.ctx.root;
  holderEntry = ctx.loader.store[args[0].id];
  ctx.set("appExit", exit);
  // The host's listener would exit before dshpin has the report.
  process.removeAllListeners("unhandledRejection").on("unhandledRejection", crashed.reject);
  await update.apply(this, args);
  await quiescence(ctx.loader);
  report = await inspect(ctx, isHosts);
  mounted.resolve();
};

/**
 * The host and its plugins add rows of their own, after the one that holds the profile's tree.
 * @param {import("./rows.mjs").Entry} entry
 */
function isHosts(entry) {
  return entry.parent === ctx?.loader.root && entry !== holderEntry;
}

async function booted() {
  await mounted.promise;
  // Importing the running entry point waits for its top-level await.
  await endsWithin(importModule(pathToFileURL(process.argv[1]).href), LAUNCHER_SECONDS);
}

/** @param {import("./channel.mjs").SettleRequest} request */
async function settle({ seconds }) {
  /** @type {string | undefined} */
  let failure;
  const outcome = Promise.race([booted(), crashed.promise]).catch((error) => {
    failure = describe(error);
    // Rows that are still starting are not to blame.
    return ctx && mounted.promise;
  });
  if (!(await endsWithin(outcome, seconds))) failure ??= `the host did not come up within ${seconds} s`;
  const stuck = !report;
  const found = report ?? (ctx ? await inspect(ctx, isHosts) : { rows: [], tools: [] });
  const [holder, ...rows] = found.rows;
  if (holder?.state === "failed" && !stuck) failure = String(holder.detail);
  // When a row is to blame, the host's own complaint only repeats it.
  else if (!stuck && rows.some((row) => row.state === "failed" || row.state === "waiting")) failure = undefined;
  return { report: { rows, tools: found.tools, failure: failure ?? found.failure }, stuck };
}

const exit = await serve({ context: () => ctx, settle });
