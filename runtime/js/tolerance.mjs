// Two things that would crash the dsh host while it starts.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { basename, join, sep } from "node:path";

/** dsh parses manifests without minding a byte-order mark, and a linked folder is not dshpin's to fix. */
export function tolerateMarkedManifests() {
  fs.readFileSync = new Proxy(fs.readFileSync, {
    apply(read, self, args) {
      const content = Reflect.apply(read, self, args);
      const isMarked = typeof content === "string" && content.startsWith("\uFEFF");
      return isMarked && basename(String(args[0])) === "package.json" ? content.slice(1) : content;
    },
  });
  syncBuiltinESMExports();
}

/**
 * Each host repoints the links in `profiles/node_modules` as it starts, and fails if another is doing
 * the same. Under dshpin nothing resolves through them, so it does not matter who wins.
 * @param {string} home
 */
export function tolerateRacingHosts(home) {
  const shared = join(home, "profiles", "node_modules") + sep;
  /**
   * @template {Function} Operation
   * @param {Operation} operation
   * @param {number} link the position of the link among the arguments
   */
  const lenient = (operation, link) =>
    new Proxy(operation, {
      apply(run, self, args) {
        try {
          return Reflect.apply(run, self, args);
        } catch (error) {
          const { code } = /** @type {NodeJS.ErrnoException} */ (error);
          const lostRace = (code === "ENOENT" || code === "EEXIST") && String(args[link]).startsWith(shared);
          if (!lostRace) throw error;
        }
      },
    });
  fs.readlinkSync = lenient(fs.readlinkSync, 0);
  fs.unlinkSync = lenient(fs.unlinkSync, 0);
  fs.symlinkSync = lenient(fs.symlinkSync, 1);
  syncBuiltinESMExports();
}
