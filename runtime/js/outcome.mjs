// Tells dshpin how a real boot ends. dshpin has become the host by then, so it is started anew.
import { pathToFileURL } from "node:url";

/**
 * @typedef {object} Outcome
 * @property {string[] | null} onBoot a command line to run once the host is up
 * @property {string[]} onFailure a command line that reads the host's error from its standard input
 */

/** How the host begins its report of a rejection that nothing handled. */
const FATAL = "dsh: fatal load failure: ";
/** Node must have begun to run the entry point as the program before it is imported here. */
const ENTRY_DELAY_MS = 100;

/** @type {{cause: string, row?: string, log: string} | undefined} */
let failure;

/** @param {Outcome} outcome */
export function watchOutcome({ onBoot, onFailure }) {
  const { write } = process.stderr;
  let isBooting = true;
  process.stderr.write = function (/** @type {any[]} */ ...args) {
    if (!isBooting || !String(args[0]).startsWith(FATAL)) return Reflect.apply(write, this, args);
    failure ??= read(args[0].slice(FATAL.length));
    return true;
  };
  process.on("uncaughtException", crash).on("exit", () => report(onFailure));

  // Importing the running entry point waits for its top-level await.
  setTimeout(async () => {
    const isUp = await import(pathToFileURL(process.argv[1]).href).then(
      () => true,
      () => false,
    );
    if (!isUp || failure) return;
    isBooting = false;
    process.off("uncaughtException", crash);
    // An app that was only asked for its help has set its exit code by now.
    if (onBoot && process.exitCode === undefined) start(onBoot);
  }, ENTRY_DELAY_MS).unref();
}

/** @param {unknown} error */
function crash(error) {
  // With a listener of the host's or a plugin's, Node would go on.
  if (process.listenerCount("uncaughtException") > 1) return;
  failure ??= read(process.getBuiltinModule("node:util").inspect(error, { depth: 8 }));
  process.exit(1);
}

/**
 * The innermost row that an error names, and its cause.
 * @param {string} log the error with its stack
 */
function read(log) {
  const [message] = log.split(/\n\s+at /);
  const [, row, cause] = /.*failed to \w+ loader entry (\S+) \(.*?\): (.*)/s.exec(message.split("\n")[0]) ?? [];
  return { row, cause: cause ?? message.replace(/^Error: (dsh: )?/, ""), log };
}

/** @param {string[]} commandLine */
function report([program, ...args]) {
  if (!failure) return;
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const input = JSON.stringify(failure, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  const { status } = spawnSync(program, args, { input, stdio: ["pipe", 2, 2], windowsHide: true });
  if (status !== 0) console.error(failure.log);
}

/** @param {string[]} commandLine */
function start([program, ...args]) {
  const { spawn } = process.getBuiltinModule("node:child_process");
  spawn(program, args, { stdio: "ignore", windowsHide: true })
    .on("error", () => {})
    .unref();
}
