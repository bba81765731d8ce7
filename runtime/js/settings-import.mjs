// From 0.1.7 a host moves the home's settings.yaml into the one profile that boots first. Here it takes
// a copy, once for each profile, so that the other profiles and older hosts keep their settings.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname } from "node:path";

/**
 * @typedef {object} SettingsImport
 * @property {string} file settings.yaml
 * @property {{file: string, text: string} | null} receipt written at the import; null if none is due
 */

/** @param {SettingsImport} settingsImport */
export function importByCopy({ file, receipt }) {
  let due = receipt;

  /** @param {fs.PathLike} target */
  function copy(target) {
    fs.copyFileSync(file, target);
    if (!due) return;
    fs.mkdirSync(dirname(due.file), { recursive: true });
    fs.writeFileSync(due.file, due.text);
    due = null;
  }

  const { existsSync, renameSync } = fs;
  const { rename } = fs.promises;
  fs.existsSync = (path) => (path === file && !due ? false : existsSync(path));
  fs.renameSync = (from, to) => (from === file ? copy(to) : renameSync(from, to));
  fs.promises.rename = async (from, to) => (from === file ? copy(to) : rename(from, to));
  syncBuiltinESMExports();
}
