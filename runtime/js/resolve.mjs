// Gives every plugin the pinned host's packages, for both import and require.
import { existsSync, lstatSync, realpathSync } from "node:fs";
import module from "node:module";
import { basename, dirname, join, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** @typedef {Pick<import("./preload.mjs").Settings, "hostModules" | "home" | "profile" | "trial">} Folders */

/** Two copies of one of these would not share their Symbols. */
const HOST_OWNED = /^@deepseek-ai\/(?:cordis|cordis-plugin-.+|dsh|dsh-.+)$/;
const PACKAGE_NAME = /^(?:@[^/\\]+\/)?[^./\\#:][^/\\:]*(?=\/|$)/;
const OWN_FOLDER = new URL(".", import.meta.url).href;

let hostModules = "";
let hostURL = "";
let profile = "";
let profiles = "";
/** @type {string[]} The folders whose packages a trial links to. Its own profile says which of them count. */
let lenders = [];

/**
 * Whether a specifier leads into the host, whoever imports it, if the host has that package.
 * @param {string} specifier
 */
export function isHostOwned(specifier) {
  return HOST_OWNED.test(PACKAGE_NAME.exec(specifier)?.[0] ?? "");
}

/** @param {Folders} folders */
export function initialize(folders) {
  hostModules = realpathSync(folders.hostModules);
  hostURL = pathToFileURL(hostModules + sep).href;
  profile = realPath(folders.profile);
  profiles = realPath(join(folders.home, "profiles"));
  lenders = folders.trial?.lenders.map(realPath) ?? [];
}

/** @param {string} path */
function realPath(path) {
  return existsSync(path) ? realpathSync(path) : path;
}

/**
 * @param {string} folder
 * @param {string} name
 */
function holds(folder, name) {
  return existsSync(join(folder, "node_modules", name));
}

/**
 * Whether this is the `profiles` of a home, whose node_modules any host repoints. The home may be
 * reached through a symlink, or be the one that a throwaway profile borrows its packages from.
 * @param {string} folder
 */
function isShared(folder) {
  // A project's own node_modules is none of the profile's business.
  if (folder === profiles || folder === dirname(profile)) return true;
  if (basename(folder) !== "profiles") return false;
  return lstatSync(join(folder, "node_modules/@deepseek-ai/dsh"), { throwIfNoEntry: false })?.isSymbolicLink();
}

/**
 * Where Node's search for a package first meets it or a shared folder.
 * @param {string} parentURL
 * @param {string} name
 */
function searchEnd(parentURL, name) {
  if (!parentURL.startsWith("file:")) return undefined;
  for (let folder = dirname(fileURLToPath(new URL("_", parentURL))); ; folder = dirname(folder)) {
    if (isShared(folder) || lenders.includes(folder) || holds(folder, name)) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}

/**
 * The folders to resolve from, in order. `undefined` is the importer's own.
 * @param {string} specifier
 * @param {string} parentURL
 * @returns {Generator<string | undefined, void>}
 */
function* origins(specifier, parentURL) {
  const name = PACKAGE_NAME.exec(specifier)?.[0];
  if (!name || module.isBuiltin(specifier)) return yield undefined;
  const inHost = () => existsSync(join(hostModules, name));
  const spare = () => (holds(profile, name) ? profile : inHost() ? hostModules : undefined);

  if (HOST_OWNED.test(name) && inHost()) return yield hostModules;
  if (parentURL.startsWith(hostURL)) {
    yield undefined;
    if (holds(profile, name)) yield profile;
    return;
  }
  const end = searchEnd(parentURL, name);
  if (end && lenders.includes(end)) return yield spare() ?? profile;
  if (end && !isShared(end)) return yield undefined;
  if (end) return yield spare() ?? (holds(end, name) ? dirname(end) : undefined);
  // A package may import itself by name.
  yield undefined;
  yield spare();
}

/**
 * The contexts to try an import in. dshpin's own scripts import rows as the profile would.
 * @param {string} specifier
 * @param {import("node:module").ResolveHookContext} context
 */
function* contexts(specifier, context) {
  let { parentURL = "" } = context;
  if (parentURL.startsWith(OWN_FOLDER) && !specifier.startsWith(".")) {
    parentURL = pathToFileURL(profile + sep).href;
  }
  for (const origin of origins(specifier, parentURL)) {
    yield { ...context, parentURL: origin ? pathToFileURL(origin + sep).href : parentURL || undefined };
  }
}

/**
 * The result of the first attempt that succeeds, or else the first error.
 * @template Attempt, Result
 * @param {Iterable<Attempt>} attempts
 * @param {(attempt: Attempt) => Result} run
 */
function firstSuccess(attempts, run) {
  let failure;
  for (const attempt of attempts) {
    try {
      return run(attempt);
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

/** @type {Map<string, import("node:module").ResolveFnOutput>} */
const known = new Map();

/**
 * Node spends a fifth of the boot on the host's own imports, most of which name a file by its path or
 * name what another has named. Those get a short cut.
 * @type {import("node:module").ResolveHookSync}
 */
function resolveSync(specifier, context, next) {
  const lookUp = () => firstSuccess(contexts(specifier, { ...context }), (attempt) => next(specifier, attempt));
  if (!context.parentURL?.startsWith(hostURL) || context.conditions.includes("require")) return lookUp();
  const isPath = specifier.startsWith("./") || specifier.startsWith("../");
  if (!isPath && !HOST_OWNED.test(specifier)) return lookUp();

  const key = isPath ? new URL(specifier, context.parentURL).href : specifier;
  let found = known.get(key);
  if (!found) {
    const isFile = isPath && lstatSync(fileURLToPath(key), { throwIfNoEntry: false })?.isFile();
    found = { url: isFile ? key : lookUp().url, shortCircuit: true };
    known.set(key, found);
  }
  return found;
}

/**
 * The hook for Node 20, which runs it on another thread.
 * @type {import("node:module").ResolveHook}
 */
export async function resolve(specifier, context, next) {
  let failure;
  for (const attempt of contexts(specifier, { ...context })) {
    try {
      return await next(specifier, attempt);
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

/** No public hook can move the origin of require(), and most never see require.resolve(). */
function redirectRequire() {
  /** @typedef {(request: string, parent?: NodeJS.Module, isMain?: boolean, options?: {paths?: string[]}) => string} Resolve */
  const commonjs = /** @type {{_resolveFilename: Resolve}} */ (/** @type {unknown} */ (module));
  const original = commonjs._resolveFilename.bind(module);
  commonjs._resolveFilename = (request, parent, isMain, options) => {
    if (options?.paths || !parent?.filename || request.startsWith(".")) {
      return original(request, parent, isMain, options);
    }
    return firstSuccess(origins(request, pathToFileURL(parent.filename).href), (origin) =>
      original(request, parent, isMain, origin ? { ...options, paths: [origin] } : options),
    );
  };
}

/** @param {Folders} folders */
export function installResolver(folders) {
  initialize(folders);
  redirectRequire();
  if (!module.registerHooks) return module.register(import.meta.url, { data: folders });
  module.registerHooks({ resolve: resolveSync });
}
