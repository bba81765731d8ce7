// Keeps a trial quiet from inside the process. It stops a plugin's ordinary calls and knows which row
// made them. It is no security boundary: native code walks past it.
import { syncBuiltinESMExports } from "node:module";
import { guardFiles } from "./files.mjs";
import { guard } from "./interference.mjs";
import { guardNetwork } from "./network.mjs";
import { guardPrograms } from "./programs.mjs";
import { watchStandIns } from "./stand-ins.mjs";

/**
 * @typedef {object} Quiet
 * @property {string[]} writable
 * @property {[string, string][]} mirrors each throwaway folder, and the real one whose place it takes
 * @property {string[]} standIns
 */

/** @param {Quiet} quiet */
export function installGuard({ writable, mirrors, standIns }) {
  guard.isInstalled = true;
  guardNetwork();
  guardPrograms();
  guardFiles(writable, mirrors);
  watchStandIns(standIns);
  syncBuiltinESMExports();
}
