// Boots from the cache. An import from outside it still goes through Node's loader, and gets a small module
// under the real file's URL that hands on the cached one's exports. So the host and a plugin share one instance.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import module from "node:module";
import { deserialize, serialize } from "node:v8";
import { CachedModules, ON_BEHALF } from "./modules.mjs";
import { HostNames, isRequire, request } from "./names.mjs";

/** The symbol under which those small modules find the cached ones. */
const GLOBAL = "dshpin.cachedModules";
const quote = JSON.stringify;

/**
 * @param {import("../preload.mjs").Settings} settings
 * @param {string} file
 * @returns {CachedModules | undefined} Nothing if the cache is damaged.
 */
export function useCache(settings, file) {
  const cache = read(file);
  if (!cache) return undefined;
  const host = new HostNames(settings.hostModules);
  const modules = new CachedModules(host, cache, settings);
  Object.defineProperty(globalThis, Symbol.for(GLOBAL), { value: modules });

  module.registerHooks({
    resolve(given, context, next) {
      const isOnBehalf = given.startsWith(ON_BEHALF);
      const [specifier, parentURL] = isOnBehalf ? JSON.parse(given.slice(ON_BEHALF.length)) : [given, context.parentURL];
      const id = cache.resolved.get(request(specifier, host.id(parentURL), isRequire(context)));
      return id ? { url: host.url(id), shortCircuit: true } : next(specifier, { ...context, parentURL });
    },
    load(url, context, next) {
      const id = host.id(url) ?? "";
      const names = cache.exports.get(id);
      if (!names || (id.endsWith(".json") && isRequire(context))) return next(url, context);
      return { format: "module", source: handOn(id, names), shortCircuit: true };
    },
  });

  const { syncBuiltinESMExports } = module;
  module.syncBuiltinESMExports = () => {
    syncBuiltinESMExports();
    modules.relinkBuiltins();
  };
  syncBuiltinESMExports();
  return modules;
}

/**
 * Boots from the cache, and adds V8's code to it when the host exits. By then that includes every function
 * that a boot calls, where Node's own compile cache has only the modules' top levels.
 * @param {import("../preload.mjs").Settings} settings
 * @param {string} file
 */
export function warmCache(settings, file) {
  const modules = useCache(settings, file);
  if (!modules) throw new Error("the boot cache cannot be read");
  process.on("exit", () => {
    for (const [id, script] of modules.cache.scripts) script.code = modules.compiled.get(id)?.createCachedData();
    writeFileSync(`${file}.warm`, serialize(modules.cache));
  });
}

/**
 * @param {string} file
 * @returns {import("./names.mjs").Cache | undefined}
 */
function read(file) {
  try {
    return deserialize(readFileSync(file));
  } catch {
    try {
      // dshpin builds a missing one again.
      rmSync(file);
    } catch {
      // The store is read-only.
    }
    return undefined;
  }
}

/**
 * @param {string} id
 * @param {string[]} names
 */
function handOn(id, names) {
  const taken = names.map((name, index) => `${quote(name)}:_${index}`);
  const given = names.map((name, index) => `_${index} as ${quote(name)}`);
  const exports = `globalThis[Symbol.for(${quote(GLOBAL)})].exportsOf(${quote(id)})`;
  return `const{${taken.join()}}=${exports};export{${given.join()}}`;
}
