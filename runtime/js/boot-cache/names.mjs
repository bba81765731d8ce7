// How the boot cache names the host's files and the requests for them.
import { realpathSync } from "node:fs";
import { sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isHostOwned } from "../resolve.mjs";

/**
 * A module's id is its URL below the host's node_modules.
 *
 * @typedef {object} Recording What a boot loaded.
 * @property {Map<string, string>} resolved The id that each request led to.
 * @property {Map<string, string>} formats The format of each module that was imported.
 *
 * @typedef {object} Cache
 * @property {Map<string, string>} resolved
 * @property {Map<string, string[]>} exports The names that each cached module exports.
 * @property {Map<string, string[]>} deferred The modules that are run on first use, each with its functions' names.
 * @property {Map<string, {source: string, code?: Uint8Array}>} scripts The host's own modules by id, and the
 *   bundle of the others, each with V8's code cache.
 */

/** The id of the script that holds the third-party modules. */
export const BUNDLE = "bundle";

export class HostNames {
  /** @param {string} hostModules */
  constructor(hostModules) {
    this.base = pathToFileURL(realpathSync(hostModules) + sep).href;
  }

  /** @param {string | undefined} url */
  id(url) {
    return url?.startsWith(this.base) ? url.slice(this.base.length) : undefined;
  }

  /** @param {string} id */
  url(id) {
    return this.base + id;
  }

  /** @param {string} id */
  path(id) {
    return fileURLToPath(this.url(id));
  }
}

/** @param {{conditions: string[]}} context Of a module hook. */
export function isRequire(context) {
  return [...context.conditions].includes("require");
}

/**
 * Names a request whose answer depends on the host alone. Any other gives the empty string.
 * @param {string} specifier
 * @param {string | undefined} importer
 * @param {boolean} byRequire
 */
export function request(specifier, importer, byRequire) {
  const way = byRequire ? "require" : "import";
  if (isHostOwned(specifier)) return `${way} ${specifier}`;
  // `require.resolve` can be told where to look for a package, and a hook does not learn of it.
  if (!importer || (byRequire && !specifier.startsWith("."))) return "";
  return `${way} ${specifier} ${importer}`;
}
