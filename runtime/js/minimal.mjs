// The minimal host: node minimal.mjs PROFILE_DIR [APP ARGS]
import { isAbsolute, join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, excuse } from "./causes.mjs";
import { serve } from "./channel.mjs";
import {
  blame,
  descendants,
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

/** @typedef {import("./rows.mjs").Row} Row */

/** Mounted unless the tree has its own rows for them. */
const CORE_ROWS = [
  { id: "dshpin-system-prompt", name: "@deepseek-ai/dsh-system-prompt" },
  { id: "dshpin-tools", name: "@deepseek-ai/dsh-tools" },
];

// The terminal sends it to dshpin too, which decides what happens.
process.on("SIGINT", () => {});

// A CommonJS plugin cannot require() a module that another row is still importing.
await Promise.all(CORE_ROWS.map(({ name }) => importModule(name)));

const [profile, ...appArgs] = process.argv.slice(2);
const { Context } = await importModule("@deepseek-ai/cordis");
/** @type {import("./rows.mjs").Context} */
const ctx = new Context();
ctx.baseUrl = pathToFileURL(profile + sep).href;
ctx.provide("dshHomePath", (/** @type {string[]} */ ...parts) => join(process.env.DSH_HOME ?? "", ...parts));
ctx.provide("cmdlineArgs", { get: () => appArgs });
await ctx.plugin(loaderModule.Loader);
ctx.loader.builtins.group = loaderModule.Group;
observe(ctx);

// Without Node's internals, the loader would import from its own folder.
isolateFailures((name, load) => {
  if (name.startsWith("cordis:")) return load();
  if (name.startsWith(".")) return importModule(new URL(name, ctx.baseUrl).href);
  return importModule(isAbsolute(name) ? pathToFileURL(name).href : name);
});

/** @param {Row[]} rows */
async function mount(rows) {
  const declared = rows.flatMap((row) => [row].concat(descendants(row)));
  const core = CORE_ROWS.filter(({ name }) => !declared.some((row) => row.name === name));
  // The loader adds before it removes, so a renamed row would meet its own registrations.
  const kept = new Set([...core, ...declared].map((row) => String(row.id)));
  for (const [id, entry] of Object.entries(ctx.loader.store)) {
    if (!kept.has(id)) await entry.parent.remove(id);
  }
  await ctx.loader.root.update([...structuredClone(core), ...rows]);
  await quiescence(ctx.loader);
}

/**
 * Errors that belong to no row, gathered while a tree mounts.
 * @type {unknown[] | undefined}
 */
let strays;

/** @param {import("./channel.mjs").SettleRequest} request */
async function settle({ rows, seconds }) {
  /** @type {unknown[]} */
  const errors = (strays = []);
  const mounting = mount(rows).catch((error) => errors.push(error));
  const done = new AbortController();
  const stalled = stall(ctx.loader, done.signal).then(() => false);
  const stuck = !(await Promise.race([endsWithin(mounting, seconds), stalled]));
  done.abort();
  const report = await inspect(ctx, ({ options }) => CORE_ROWS.some(({ id }) => id === options.id));
  strays = undefined;

  report.failure ??= errors.map(describe).find((cause) => !report.rows.some((row) => row.detail === cause));
  if (stuck && !report.rows.some((row) => row.state === "failed")) {
    report.failure ??= `a plugin did not finish unloading within ${seconds} s`;
  }
  return { report, stuck };
}

const exit = serve({ context: () => ctx, settle });
ctx.provide("appExit", exit);
process.on("SIGTERM", () => exit(0));
process.on("uncaughtException", (error) => {
  const owner = runningRow.getStore();
  if (strays && owner && excuse(error, owner, undefined)) return blame(owner, error);
  if (strays) return void strays.push(error);
  console.error(error);
  exit(1);
});
