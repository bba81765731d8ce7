// Things that would crash the dsh host while it starts.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { basename, join, sep } from "node:path";
import { intercept } from "./intercept.mjs";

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
 * the same, if a copy of the home has made real folders of them, or if the drive has no links. Under
 * dshpin nothing resolves through them, so no failure there matters.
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
          if (!String(args[link]).startsWith(shared)) throw error;
        }
      },
    });
  intercept(fs, "lstatSync", (run, [path]) => {
    const found = run();
    const isPackage = String(path).startsWith(shared) && /^(@[^/\\]+[/\\])?[^@/\\]+$/.test(path.slice(shared.length));
    if (isPackage && found?.isDirectory()) found.isSymbolicLink = () => true;
    return found;
  });
  fs.readlinkSync = lenient(fs.readlinkSync, 0);
  fs.unlinkSync = lenient(fs.unlinkSync, 0);
  fs.symlinkSync = lenient(fs.symlinkSync, 1);
  syncBuiltinESMExports();
}
