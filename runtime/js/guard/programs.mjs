// No program is started, ended or sent a signal.
import childProcess from "node:child_process";
import { existsSync } from "node:fs";
import { basename, delimiter, resolve } from "node:path";
import { intercept } from "../intercept.mjs";
import { runningRow } from "../running-row.mjs";
import { stopped } from "./interference.mjs";

export function guardPrograms() {
  intercept(childProcess.ChildProcess.prototype, "spawn", (run, [options], child) => {
    if (!exists(options.file, options.cwd, options.envPairs)) return run();
    const { message } = stopped(`starts ${basename(options.file)}`, "EACCES");
    // Node reports a missing program in all the ways that callers expect.
    options.file = resolve("/dshpin-starts-no-program", basename(options.file));
    child.prependOnceListener("error", (/** @type {Error} */ error) => Object.assign(error, { message }));
    return run();
  });
  intercept(childProcess, "spawnSync", (_, [program]) => ({
    error: stopped(`starts ${basename(program)}`, "EACCES"),
    pid: 0,
    status: null,
    signal: null,
    output: null,
    stdout: null,
    stderr: null,
  }));
  for (const name of ["execSync", "execFileSync"]) {
    intercept(childProcess, name, (_, [command]) => {
      throw stopped(`starts ${basename(command.split(" ")[0])}`, "EACCES");
    });
  }
  // As an error it has a row to blame, which may have an excuse.
  intercept(process, "exit", (run, [code = 0]) => {
    if (!runningRow.getStore()) return run();
    throw new Error(`it ends the host with code ${code}`);
  });
  intercept(process, "kill", (run, [pid, signal]) => {
    if (pid === process.pid || signal === 0) return run();
    throw stopped("sends a signal to another program", "EPERM");
  });
}

/**
 * Whether a program may be there. One that is not fails a real boot too, so it is left to fail.
 * @param {string} program
 * @param {string | undefined} folder
 * @param {string[]} variables as `NAME=value`
 */
function exists(program, folder, variables) {
  // Windows has more places and endings to try, and a relative path starts in the user's own folder.
  if (process.platform === "win32" || /^[^/]+\//.test(program)) return true;
  const path = variables.find((pair) => pair.startsWith("PATH="))?.slice("PATH=".length);
  return !path || path.split(delimiter).some((each) => existsSync(resolve(folder ?? "", each, program)));
}
