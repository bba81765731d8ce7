// Which row holds each name that only one may have, so that a conflict can name both parties.
import { watchCredentials } from "./guard/stand-ins.mjs";
import { intercept } from "./intercept.mjs";
import { runningRow } from "./running-row.mjs";

/** @typedef {import("./rows.mjs").Entry} Entry */

/** The services whose `register` takes a `name` or a `path` only once. */
const REGISTRIES = new Set(["tools", "commands", "webServer"]);

/** @type {Map<string, Entry>} */
const holders = new Map();
/** @type {Map<Entry, Set<string>>} */
const provided = new Map();
/** @type {Map<Entry, Set<string>>} */
const tools = new Map();

/** @param {import("./rows.mjs").Context} ctx */
export function watchClaims(ctx) {
  ctx.on(
    "internal/service",
    (/** @type {string} */ name, /** @type {unknown} */ service) => {
      const { store } = ctx.reflect;
      const provider = Reflect.ownKeys(store)
        .map((key) => store[key])
        .findLast((each) => each.name === name)?.fiber.entry;
      if (!service || !provider) return;
      provided.set(provider, (provided.get(provider) ?? new Set()).add(name));
      if (holders.has(name)) return;
      holders.set(name, provider);
      if (name === "credentials") watchCredentials(service);
      if (!REGISTRIES.has(name)) return;
      intercept(Object.getPrototypeOf(service), "register", (run, args) => register(name, run, args));
    },
    { global: true },
  );
}

/**
 * @param {string} registry
 * @param {() => unknown} run
 * @param {{name?: string, path?: string}[]} args
 */
function register(registry, run, [definition]) {
  const [result, entry] = [run(), runningRow.getStore()];
  if (entry) holders.set(String(definition?.name ?? definition?.path), entry);
  if (entry && registry === "tools") tools.set(entry, (tools.get(entry) ?? new Set()).add(String(definition?.name)));
  return result;
}

/** @param {Entry} entry */
export function toolsOf(entry) {
  return [...(tools.get(entry) ?? [])];
}

/** @param {Entry} entry */
export function servicesOf(entry) {
  return [...(provided.get(entry) ?? [])];
}

/**
 * The row that was there first, if the cause is a conflict.
 * @param {Entry} entry
 * @param {string} cause
 * @param {Entry[]} all
 */
export function rivalOf(entry, cause, all) {
  if (!/already|duplicate|has been registered/i.test(cause)) return undefined;
  const named = [...cause.matchAll(/"([^"]+)"/g)].map(([, name]) => holders.get(name));
  const twins = all.filter((other) => other.options.name === entry.options.name && other.fiber);
  return [...named, ...twins].find((other) => other && other !== entry);
}
