// The program that makes a boot cache: node build.mjs BUNDLER_MODULES HOST_MODULES RECORDING CACHE
import { readFileSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { setImmediate } from "node:timers/promises";
import { deserialize, serialize } from "node:v8";
import { bundle } from "./bundle.mjs";
import { BUNDLE, HostNames, request } from "./names.mjs";
import { readSource } from "./source.mjs";
import { wrap } from "./wrap.mjs";

/** @typedef {{text: string, imports: string[], exports: string[]}} Module Its imports are ids. */

/** Slow to load, and not used while the host starts. */
const DEFERRED = new Set(["sharp", "fflate", "eventsource-parser/stream"]);

const [hostModules, recordingFile, cacheFile] = process.argv.slice(3);
const host = new HostNames(hostModules);
/** @type {import("./names.mjs").Recording} */
const { resolved, formats } = deserialize(readFileSync(recordingFile));

/** @type {Map<string, Module>} The modules to cache. */
const modules = new Map();
for await (const id of formats.keys()) {
  const module = await readModule(id);
  if (module) modules.set(id, module);
  // Node frees the parser's results only between turns of its event loop.
  await setImmediate();
}
dropUnfit();
writeFileSync(cacheFile, serialize(await assemble()));
// A module may have left a timer running.
process.exit();

/** @param {string} id */
function isOwn(id) {
  return id.startsWith("@deepseek-ai/");
}

/**
 * The id that an import led to.
 * @param {string} specifier
 * @param {string} importer
 */
function target(specifier, importer) {
  if (isBuiltin(specifier)) return specifier.replace(/^(node:)?/, "node:");
  return resolved.get(request(specifier, importer, false)) ?? "";
}

/**
 * Nothing for a module that stays with Node, as CommonJS files do.
 * @param {string} id
 * @returns {Promise<Module | undefined>}
 */
async function readModule(id) {
  // A URL with a query asks for a second instance.
  if (/[?#]/.test(id)) return undefined;
  const original = readFileSync(host.path(id), "utf8");
  if (formats.get(id) === "json" && !isOwn(id)) return { text: original, imports: [], exports: ["default"] };
  if (formats.get(id) !== "module") return undefined;
  const exports = await import(host.url(id)).then(Object.keys, () => undefined);
  const source = exports && readSource(original);
  if (!source) return undefined;
  const text = isOwn(id) ? wrap(source, (specifier) => target(specifier, id)) : source.text;
  if (text === undefined) return undefined;
  return { text, imports: source.specifiers.map((specifier) => target(specifier, id)), exports };
}

/** Leaves to Node each module that would have to wait for Node's loader, and so those that import it. */
function dropUnfit() {
  const count = modules.size;
  for (const [id, { imports }] of modules) {
    /** @param {string} other */
    const isAtHand = (other) =>
      isBuiltin(other) || formats.get(other) === "commonjs" || (modules.has(other) && (isOwn(id) || !isOwn(other)));
    // The bundler can order a cycle, and `wrap` cannot.
    if (!imports.every(isAtHand) || (isOwn(id) && isInCycle(id))) modules.delete(id);
  }
  if (modules.size < count) dropUnfit();
}

/** @param {string} id */
function isInCycle(id) {
  const reached = new Set(modules.get(id)?.imports);
  for (const each of reached) modules.get(each)?.imports.forEach((next) => reached.add(next));
  return reached.has(id);
}

/** @returns {Promise<import("./names.mjs").Cache>} */
async function assemble() {
  const exports = new Map([...modules].map(([id, module]) => [id, module.exports]));
  const scripts = new Map();
  const thirdParty = new Map();
  for (const [id, { text }] of modules) {
    if (isOwn(id)) scripts.set(id, script(text));
    else thirdParty.set(id, text);
  }
  scripts.set(BUNDLE, script(await bundle(thirdParty, target)));

  const deferred = new Map();
  for await (const [key, id] of resolved) {
    const [, specifier, importer] = key.split(" ");
    if (DEFERRED.has(specifier) && modules.has(id)) deferred.set(id, functionsOf(await import(host.url(id))));
    // A cached module has the ids of its imports written into it.
    if (modules.get(importer)?.imports.includes(id)) resolved.delete(key);
  }
  return { resolved, exports, deferred, scripts };
}

/** @param {Record<string, unknown>} exports */
function functionsOf(exports) {
  return Object.keys(exports).filter((name) => typeof exports[name] === "function");
}

/**
 * The copy takes one byte a character where it can. A piece of a wide string would stay wide.
 * @param {string} text
 */
function script(text) {
  return { source: Buffer.from(text).toString() };
}
