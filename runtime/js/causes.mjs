// What an error says, and whether a quiet trial may be to blame for it.
import { guard, interference } from "./guard/interference.mjs";
import { holdsStandIn } from "./guard/stand-ins.mjs";

/** No guard and no stand-in brings these about. */
const OWN_FAULT =
  /^Cannot find (module|package) |does not provide an export| is not defined$|already registered|has been registered/;
/** How the system's confinement shows in native code, which the guard does not see. */
const DENIED =
  /EACCES|EPERM|EROFS|permission denied|operation not permitted|unable to open database|readonly database/i;
const TERMINAL = /\b(TTY|terminal|raw mode)\b|setRawMode/i;

/**
 * The error behind the loader's wrapping.
 * @param {unknown} error
 * @returns {unknown}
 */
function unwrap(error) {
  const isWrapper = error instanceof Error && /^failed to \w+ loader entry /.test(error.message) && "cause" in error;
  return isWrapper ? unwrap(error.cause) : error;
}

/**
 * The cause of an error, without the loader's wrapping and without stack frames.
 * @param {unknown} wrapped
 * @returns {string}
 */
export function describe(wrapped) {
  const error = unwrap(wrapped);
  if (!(error instanceof Error)) return String(error);
  if (error instanceof AggregateError && error.errors.length > 0) return error.errors.map(describe).join("; ");
  // dsh-tools reads `output` without asking whether it is there.
  if (/\(reading 'render'\)\n\s+at .*defineTool /.test(error.stack ?? "")) {
    return "a tool has no `output`; give defineTool an `output: { schema, render }`";
  }
  const message = error.message.replaceAll(/\n\s+at .*|\nRequire stack:(\n- .*)+/g, "").trim();
  return message.replace(/^invalid config:\n {2}- /, "invalid config: ").replaceAll("\n  - ", "; ") || error.name;
}

/**
 * What the row did that a quiet trial answers differently, if that may have caused the error.
 * @param {unknown} error
 * @param {import("./guard/interference.mjs").Owner} owner
 * @param {unknown} config the row's, with its expressions evaluated
 */
export function excuse(error, owner, config) {
  const cause = describe(error);
  if (OWN_FAULT.test(cause)) return undefined;
  // A schema is checked before the plugin runs, and says which values it rejects.
  if (cause.startsWith("invalid config: ")) {
    const paths = [...cause.matchAll(/\(at ([^)]+)\)/g)].map(([, path]) => path.split("."));
    const rejected = paths.map((path) => path.reduce((value, key) => Object(value)[key], config));
    const areStandIns = rejected.every((value) => typeof value === "string" && holdsStandIn(value));
    return rejected.length > 0 && areStandIns ? "got a stand-in for a secret" : undefined;
  }
  if (interference(owner)) return interference(owner);
  if (holdsStandIn(config) || holdsStandIn(cause)) return "got a stand-in for a secret";
  if (TERMINAL.test(cause)) return "needs a terminal";
  if (!guard.isInstalled) return cause.includes("EADDRINUSE") ? "binds a port that is taken" : undefined;
  return DENIED.test(cause) ? "was denied something by the system" : undefined;
}
