// Compiles the page's scripts. The boot cache has V8's code for those of the stock page, so a page check can
// make them ready while the host is still starting.
import { readFileSync, writeFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import vm from "node:vm";

/** @typedef {{name: string, source: string, isModule: boolean, code?: Uint8Array}} Saved */

/** @type {Map<string, {source: string, compiled: vm.Script | vm.SourceTextModule}>} By path and query. */
const known = new Map();

/** @param {Saved} script */
function compile({ name, source, isModule, code: cachedData }) {
  const earlier = known.get(name);
  if (earlier?.source === source) return earlier.compiled;
  const compiled = isModule
    ? new vm.SourceTextModule(source, { identifier: name })
    : new vm.Script(source, { filename: name, cachedData });
  known.set(name, { source, compiled });
  return compiled;
}

/** @type {(name: string, source: string) => void} */
export const runScript = (name, source) =>
  /** @type {vm.Script} */ (compile({ name, source, isModule: false })).runInThisContext();

/** @type {(name: string, source: string) => vm.SourceTextModule} */
export const compileModule = (name, source) =>
  /** @type {vm.SourceTextModule} */ (compile({ name, source, isModule: true }));

/** @param {string} cacheFile */
export function compileStockPage(cacheFile) {
  try {
    deserialize(readFileSync(`${cacheFile}.page`)).forEach(compile);
  } catch {
    // Each script is then compiled when the page asks for it.
  }
}

/**
 * Call it once the page is up, when the code has every function that its start calls. V8 gives none for a
 * module that has run.
 * @param {string} cacheFile
 */
export function saveStockPage(cacheFile) {
  const saved = [...known].map(([name, { source, compiled }]) =>
    compiled instanceof vm.Script
      ? { name, source, isModule: false, code: compiled.createCachedData() }
      : { name, source, isModule: true },
  );
  writeFileSync(`${cacheFile}.page`, serialize(saved));
}
