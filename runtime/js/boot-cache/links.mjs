// At each start the host reads the manifest of every package that it has, to see that `profiles/node_modules`
// links to them all. That is skipped while nothing there has changed since it last did.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The module whose `healProfilesModuleFallback` does it. */
export const LINKER = "@deepseek-ai/dsh-app-boot/lib/index.js";
const RECORD = ".dshpin-linked";

/**
 * @param {Record<string, unknown>} exports The linker's.
 * @param {import("../preload.mjs").Settings} settings
 */
export function linkOnlyAfterChanges(exports, { home, hostModules, trial }) {
  const link = exports.healProfilesModuleFallback;
  if (typeof link !== "function") return;
  const folder = join(home, "profiles", "node_modules");
  // No other host ever runs in a quiet trial's home, so there one link does for hundreds.
  const isOneLink = trial?.quiet && !existsSync(folder) && attempt(() => symlinkSync(hostModules, folder, "junction"));

  exports.healProfilesModuleFallback = (/** @type {unknown[]} */ ...args) => {
    // A later host's function that takes or returns something else is left alone.
    if (args.length !== 1 || typeof args[0] !== "string") return link(...args);
    if (isOneLink || isLinked(folder, args[0])) return undefined;
    const result = link(...args);
    if (result === undefined) attempt(() => record(folder));
    return result;
  };
}

/**
 * @param {string} folder
 * @param {string} manifest The host's package.json.
 */
function isLinked(folder, manifest) {
  try {
    const isThisHost = realpathSync.native(join(folder, "@deepseek-ai/dsh/package.json")) === realpathSync.native(manifest);
    return isThisHost && readFileSync(join(folder, RECORD), "utf8") === stamp(folder);
  } catch {
    return false;
  }
}

/** @param {string} folder */
function record(folder) {
  // Making the file changes the stamp.
  writeFileSync(join(folder, RECORD), "");
  writeFileSync(join(folder, RECORD), stamp(folder));
}

/**
 * A folder's time changes when a link in it is made or removed.
 * @param {string} folder
 */
function stamp(folder) {
  const scopes = readdirSync(folder).filter((name) => name.startsWith("@"));
  return ["", ...scopes].map((name) => statSync(join(folder, name)).mtimeMs).join();
}

/**
 * Whether it worked. If not, the host only does its own linking.
 * @param {() => void} write
 */
function attempt(write) {
  try {
    write();
    return true;
  } catch {
    return false;
  }
}
