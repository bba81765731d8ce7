// Nothing is written outside the trial's own folders.
import fs from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { checkCalls, interfere, stopped } from "./interference.mjs";

/** The functions that write, and which of their arguments they write to. */
const WRITERS = {
  appendFile: [0],
  chmod: [0],
  chown: [0],
  copyFile: [1],
  cp: [1],
  lchown: [0],
  link: [0, 1],
  lutimes: [0],
  mkdtemp: [0],
  rename: [0, 1],
  rm: [0],
  rmdir: [0],
  symlink: [1],
  truncate: [0],
  unlink: [0],
  utimes: [0],
  writeFile: [0],
};
const READERS = ["access", "exists", "lstat", "open", "opendir", "readFile", "readdir", "stat"];
const { O_CREAT, O_RDWR, O_TRUNC, O_WRONLY } = fs.constants;
const { existsSync, realpathSync } = fs;

/**
 * @param {string[]} writable
 * @param {import("./index.mjs").Quiet["mirrors"]} mirrors
 */
export function guardFiles(writable, mirrors) {
  const folders = writable.map((folder) => realPath(folder) + sep);

  /** @param {unknown} file */
  function checkWrite(file) {
    const path = pathOf(file);
    if (path === undefined || path === "/dev/null") return undefined;
    const real = realPath(path);
    return folders.some((folder) => (real + sep).startsWith(folder))
      ? undefined
      : stopped(`writes to ${real}`, "EACCES");
  }

  /**
   * A file that the user has and the trial lacks is not the plugin's fault.
   * @param {unknown} file
   */
  function noteRead(file) {
    if (String(file).includes("node_modules")) return;
    const path = pathOf(file) ?? "";
    const [mirror, real] = mirrors.find(([folder]) => path.startsWith(folder + sep)) ?? [];
    if (!mirror || existsSync(path)) return;
    const original = real + path.slice(mirror.length);
    if (existsSync(original)) interfere(`reads ${original}`);
  }

  for (const [name, places] of Object.entries(WRITERS)) {
    checkCalls(fs, name, (...args) => places.map((place) => checkWrite(args[place])).find(Boolean));
  }
  checkCalls(fs, "mkdir", (folder) => (existsSync(folder) ? undefined : checkWrite(folder)));
  checkCalls(fs, "open", (file, flags) => (opensForWriting(flags) ? checkWrite(file) : undefined));
  READERS.forEach((name) => checkCalls(fs, name, noteRead));
  guardDatabases(checkWrite);
}

/**
 * SQLite opens its files itself.
 * @param {(file: unknown) => Error | undefined} checkWrite
 */
function guardDatabases(checkWrite) {
  const sqlite = process.getBuiltinModule?.("node:sqlite");
  if (!sqlite) return;
  sqlite.DatabaseSync = new Proxy(sqlite.DatabaseSync, {
    construct(database, args, target) {
      const error = args[1]?.readOnly ? undefined : checkWrite(args[0]);
      if (error) throw error;
      return Reflect.construct(database, args, target);
    },
  });
}

/** @param {unknown} flags */
function opensForWriting(flags) {
  if (typeof flags === "number") return (flags & (O_CREAT | O_RDWR | O_TRUNC | O_WRONLY)) !== 0;
  return typeof flags === "string" && /[wa+]/.test(flags);
}

/**
 * The absolute path that an argument names; none for a file that is already open.
 * @param {unknown} file
 */
function pathOf(file) {
  if (file instanceof URL) return fileURLToPath(file);
  return typeof file === "string" || Buffer.isBuffer(file) ? resolve(String(file)) : undefined;
}

/**
 * Where a path leads, even if its end does not exist yet.
 * @param {string} path
 * @returns {string}
 */
function realPath(path) {
  if (existsSync(path)) return realpathSync.native(path);
  return path === dirname(path) ? path : join(realPath(dirname(path)), basename(path));
}
