// How the guard got in each row's way. A failure that follows may be the guard's fault.
import { intercept } from "../intercept.mjs";
import { runningRow } from "../running-row.mjs";

/** @typedef {import("../rows.mjs").Entry | undefined} Owner `undefined` is the host itself. */

/** @type {Map<Owner, string>} */
const reasons = new Map();
/** @type {Set<Owner>} */
const failed = new Set();
/** @type {Set<Owner>} */
const heldUp = new Set();

/** Whether there is a guard at all; a full trial has none. */
export const guard = { isInstalled: false };

/**
 * Notes the first thing that a row did and that a real boot would have answered differently.
 * @param {string} reason it follows "it", as in "connects to example.com:443"
 */
export function interfere(reason, owner = runningRow.getStore()) {
  if (!reasons.has(owner) && !failed.has(owner)) reasons.set(owner, reason);
}

/**
 * Notes that a row was kept from something that it may now wait for in vain.
 * @param {string} reason
 */
export function holdUp(reason) {
  interfere(reason);
  heldUp.add(runningRow.getStore());
}

/** @param {Owner} owner */
export function isHeldUp(owner) {
  return heldUp.has(owner);
}

/**
 * What happens to a row after it has failed is not the cause.
 * @param {Owner} owner
 */
export function noteFailure(owner) {
  failed.add(owner);
}

/** @param {Owner} owner */
export function interference(owner) {
  return reasons.get(owner);
}

/**
 * The error for something that the guard stops.
 * @param {string} reason
 * @param {string} code
 */
export function stopped(reason, code) {
  holdUp(reason);
  return Object.assign(new Error(`${code}: not allowed in a quiet trial`), { code });
}

/**
 * Puts a check in front of a function of Node's, in each of its forms that the module has. The check
 * returns the error to fail with, if any.
 * @param {object} module
 * @param {string} name
 * @param {(...args: any[]) => Error | undefined | void} check
 */
export function checkCalls(module, name, check) {
  intercept(module, name, (run, args) => {
    const [error, callback] = [check(...args), args.at(-1)];
    if (!error) return run();
    if (typeof callback !== "function") throw error;
    process.nextTick(callback, error);
  });
  intercept(module, `${name}Sync`, (run, args) => {
    const error = check(...args);
    if (error) throw error;
    return run();
  });
  intercept(Reflect.get(module, "promises") ?? {}, name, (run, args) => {
    const error = check(...args);
    return error ? Promise.reject(error) : run();
  });
}
