// The dsh host reloads a saved patch, but says nothing when it is broken.
import { watchFile } from "node:fs";
import { join } from "node:path";

const POLL_MS = 250;

/**
 * Runs a command after the patch file in any of the folders is saved. Polling also sees a file that
 * is new, replaced by a rename, or behind a symlink.
 * @param {string[]} folders
 * @param {string[]} commandLine
 */
export function watchPatches(folders, [program, ...args]) {
  async function run() {
    const { spawn } = await import("node:child_process");
    spawn(program, args, { stdio: ["ignore", "ignore", "inherit"], windowsHide: true })
      .on("error", (error) => process.stderr.write(`dshpin: cannot check the saved patch: ${error.message}\n`))
      .unref();
  }

  /** @type {NodeJS.Timeout | undefined} */
  let pending;
  for (const folder of folders) {
    watchFile(join(folder, "cordis.patch.yml"), { interval: POLL_MS, persistent: false }, (now) => {
      if (!now.isFile()) return;
      clearTimeout(pending);
      pending = setTimeout(run, POLL_MS * 1.5).unref();
    });
  }
}
