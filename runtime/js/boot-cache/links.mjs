// At each start the host reads the manifest of every package that it has, to see that `profiles/node_modules`
// links to them all. That is skipped while nothing there has changed since it last did.
import { readdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The module whose `healProfilesModuleFallback` does it. */
export const LINKER = "@deepseek-ai/dsh-app-boot/lib/index.js";

/**
 * @param {Record<string, unknown>} exports The linker's.
 * @param {string} home
 */
export function linkOnlyAfterChanges(exports, home) {
  const link = exports.healProfilesModuleFallback;
  if (typeof link !== "function") return;
  const folder = join(home, "profiles", "node_modules");
  const record = join(folder, ".dshpin-linked");

  /** A folder's time changes when a link in it is made or removed. */
  function stamp() {
    const scopes = readdirSync(folder).filter((name) => name.startsWith("@"));
    return ["", ...scopes].map((name) => statSync(join(folder, name)).mtimeMs).join();
  }

  /** @param {unknown} manifest The host's package.json. */
  function isLinked(manifest) {
    try {
      const linked = realpathSync.native(join(folder, "@deepseek-ai/dsh/package.json"));
      return linked === realpathSync.native(String(manifest)) && readFileSync(record, "utf8") === stamp();
    } catch {
      return false;
    }
  }

  exports.healProfilesModuleFallback = (/** @type {unknown[]} */ ...args) => {
    if (args.length === 1 && isLinked(args[0])) return undefined;
    const result = link(...args);
    // A later host's function that does something else is left alone.
    if (args.length > 1 || result !== undefined) return result;
    try {
      // Making the file changes the stamp.
      writeFileSync(record, "");
      writeFileSync(record, stamp());
    } catch {
      // The next start only links again.
    }
    return undefined;
  };
}
