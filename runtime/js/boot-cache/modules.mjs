// Runs the cached modules, each once, without Node's module loader.
import module from "node:module";
import { dirname } from "node:path";
import { Script } from "node:vm";
import { builtinFor } from "../agent.mjs";
import { LINKER, linkOnlyAfterChanges } from "./links.mjs";
import { BUNDLE } from "./names.mjs";

/** @typedef {Record<string, unknown>} Exports */

/** Starts a specifier that carries its importer, as JSON. */
export const ON_BEHALF = "dshpin-import:";

const require = module.createRequire(import.meta.url);

export class CachedModules {
  /** @type {Map<string, Script>} The scripts that have been compiled. */
  compiled = new Map();
  /** @type {Map<string, {exports: Exports} | {error: unknown}>} */
  #outcomes = new Map();
  /** @type {Record<string, () => Exports> | undefined} */
  #bundled;
  /** @type {(() => void)[]} */
  #builtinLinks = [];

  /**
   * @param {import("./names.mjs").HostNames} host
   * @param {import("./names.mjs").Cache} cache
   * @param {import("../preload.mjs").Settings} settings
   */
  constructor(host, cache, settings) {
    this.host = host;
    this.cache = cache;
    this.settings = settings;
  }

  /**
   * What `import * as` would give, for a cached module, a CommonJS one or a built-in.
   * @param {string} id
   * @returns {Exports}
   */
  exportsOf(id) {
    let outcome = this.#outcomes.get(id);
    if (!outcome) {
      try {
        outcome = { exports: this.#run(id) };
      } catch (error) {
        outcome = { error };
      }
      this.#outcomes.set(id, outcome);
    }
    if ("error" in outcome) throw outcome.error;
    return outcome.exports;
  }

  /** Has the host's modules take again what they import from built-ins, which someone has patched. */
  relinkBuiltins() {
    this.#builtinLinks.forEach((link) => link());
  }

  /**
   * @param {string} id
   * @returns {Exports}
   */
  #run(id) {
    if (!this.cache.exports.has(id)) return asNamespace(this.#require(id));
    if (this.cache.scripts.has(id)) {
      /** @type {(target: string, take: (exports: Exports) => void) => void} */
      const link = (target, take) => this.#link(target, (given) => take(builtinFor(this.host.url(id), target, given)));
      const exports = this.#compile(id)(this.#importer(id), link);
      if (id === LINKER) linkOnlyAfterChanges(exports, this.settings);
      return exports;
    }
    this.#bundled ??= this.#compile(BUNDLE)(this.#importer, this.#require);
    const run = /** @type {Record<string, () => Exports>} */ (this.#bundled)[id];
    const functions = this.cache.deferred.get(id);
    return functions ? deferredExports(this.cache.exports.get(id) ?? [], functions, run) : run();
  }

  /** @param {string} id */
  #compile(id) {
    const { source = "", code } = this.cache.scripts.get(id) ?? {};
    const script = new Script(source, { filename: id === BUNDLE ? "dshpin:boot-cache" : this.host.url(id), cachedData: code });
    this.compiled.set(id, script);
    return script.runInThisContext();
  }

  /** @param {string} id */
  #require = (id) => (id.startsWith("node:") ? process.getBuiltinModule(id) : require(this.host.path(id)));

  /** @type {(id: string, take: (exports: Exports) => void) => void} */
  #link = (id, take) => {
    const link = () => take(this.exportsOf(id));
    if (id.startsWith("node:")) this.#builtinLinks.push(link);
    link();
  };

  /**
   * What stands for `import()` and `import.meta` in a module.
   * @param {string} id
   */
  #importer = (id) => {
    const url = this.host.url(id);
    const filename = this.host.path(id);
    /** @param {unknown} specifier */
    const onBehalf = (specifier) => ON_BEHALF + JSON.stringify([String(specifier), url]);
    /** @type {(specifier: unknown, options?: ImportCallOptions) => Promise<unknown>} */
    const load = async (specifier, options) => import(onBehalf(specifier), options);
    /** @param {string} specifier */
    const resolve = (specifier) => import.meta.resolve(onBehalf(specifier));
    return Object.assign(load, { meta: { url, filename, dirname: dirname(filename), main: false, resolve } });
  };
}

/**
 * A CommonJS module's exports as an ES module sees them. Node's own way reads every property of a built-in,
 * which for `node:http` loads a whole HTTP client.
 * @param {Exports} exports
 */
function asNamespace(exports) {
  const namespace = { default: exports };
  for (const name of Object.keys(exports ?? {})) {
    if (name !== "default") Object.defineProperty(namespace, name, { enumerable: true, get: () => exports[name] });
  }
  return namespace;
}

/**
 * Exports whose module is run only once a function is used, or any other export is read.
 * @param {string[]} names
 * @param {string[]} functions
 * @param {() => Exports} run
 */
function deferredExports(names, functions, run) {
  const exports = Object.create(null);
  for (const name of names) {
    const get = () => run()[name];
    Object.defineProperty(exports, name, functions.includes(name) ? { enumerable: true, value: deferred(get) } : { enumerable: true, get });
  }
  return exports;
}

/**
 * Stands in for a function, which is loaded when anything is first done with it.
 * @param {() => unknown} load
 */
function deferred(load) {
  /** @type {(handler: object, trap: keyof ProxyHandler<object>) => (standIn: object, ...args: unknown[]) => unknown} */
  const get = (_handler, trap) => (_standIn, ...args) => Reflect.apply(Reflect[trap], undefined, [load(), ...args]);
  return new Proxy(function () {}, new Proxy({}, { get }));
}
