// Stays in a booted host's `process.execArgv`. A plugin that runs the host's program again on the same
// profile, to restart it or for its `plugin` command, gets dshpin in its place. Elsewhere it does nothing.
const { spawnSync } = require("node:child_process");
const { existsSync } = require("node:fs");
const { resolve } = require("node:path");
const { isMainThread } = require("node:worker_threads");

/**
 * @typedef {object} Boot
 * @property {string} program dshpin
 * @property {string[]} commandLine what dshpin was given, without the app's arguments
 * @property {string} folder where it was run
 * @property {string} standIn the folder of the stand-in for pnpm
 * @property {string} home
 * @property {string} profile the profile's name for the host
 * @property {string} entry the host's program
 * @property {string[]} hostFlags what the host was given, without the app's arguments
 */

/**
 * @param {Boot} boot
 * @param {string[]} args
 * @returns {{args: string[], cwd: string} | undefined}
 */
function forDshpin(boot, args) {
  const words = args.flatMap((word) => (word.startsWith("--profile=") ? ["--profile", word.slice(10)] : word));
  const flag = words.indexOf("--profile");
  if (words[flag + 1] !== boot.profile) return undefined;
  if (words[0] === "plugin") {
    return { args: ["--as-dsh-plugin", boot.standIn, ...words.toSpliced(flag, 2).slice(1)], cwd: process.cwd() };
  }
  if (!boot.hostFlags.every((word, index) => word === words[index])) return { args, cwd: process.cwd() };
  // Markets restart the host from its own folder, which would become the agent's workspace.
  const cwd = existsSync(boot.folder) ? boot.folder : process.cwd();
  return { args: [...boot.commandLine, ...words.slice(boot.hostFlags.length)], cwd };
}

/** @param {Boot} boot */
function handOver(boot) {
  const [, entry = "", ...args] = process.argv;
  const isSameHost = resolve(entry) === boot.entry && resolve(process.env.DSH_HOME ?? "") === boot.home;
  const call = isSameHost && existsSync(boot.program) && forDshpin(boot, args);
  if (!call) return;
  process.chdir(call.cwd);
  if (process.platform !== "win32") process.execve?.(boot.program, [boot.program, ...call.args], process.env);
  process.exit(spawnSync(boot.program, call.args, { stdio: "inherit" }).status ?? 1);
}

const isBootedAlready = process.execArgv.some((flag) => flag.includes("/preload.mjs?settings="));
const boot = process.env.DSH_BOOTED_BY_DSHPIN;
if (boot && isMainThread && !isBootedAlready) handOver(JSON.parse(boot));
