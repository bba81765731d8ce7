// The host's end of the channel to dshpin: one line of JSON answers each request.
import module from "node:module";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { Worker } from "node:worker_threads";
import { callTool } from "./tools.mjs";

/**
 * @typedef {{kind: "settle", rows: import("./rows.mjs").Row[], seconds: number}} SettleRequest
 * @typedef {SettleRequest | {kind: "call", call: import("./tools.mjs").ToolCall}} Request
 * @typedef {object} Host
 * @property {() => import("./rows.mjs").Context | undefined} context
 * @property {(request: SettleRequest) => Promise<import("./rows.mjs").Settled>} settle
 */

const CLEAN_UP_MS = 5000;
/** A plugin that never finishes starting never finishes unloading either. */
const STUCK_CLEAN_UP_MS = 1000;

/**
 * Rust's strings cannot hold half a surrogate pair.
 * @param {string} _key
 * @param {unknown} value
 */
function wellFormed(_key, value) {
  return typeof value === "string" ? value.toWellFormed() : value;
}

// It connects as it is imported, which is before the guard would stop it.
const [port, token] = (process.env.DSHPIN_CHANNEL ?? "").split(" ");
delete process.env.DSHPIN_CHANNEL;
const socket = connect({ host: "127.0.0.1", port: Number(port), noDelay: true });
await new Promise((resolve) => socket.write(token, resolve));
new Worker(new URL("watchdog.mjs", import.meta.url), { execArgv: [], workerData: process.ppid }).unref();

/**
 * Answers dshpin until it closes the channel or dies, and then exits.
 * @param {Host} host
 * @returns {(code: number) => Promise<void>} a function that unloads the plugins and exits
 */
export function serve(host) {
  let stuck = false;
  let exiting = false;

  /** @param {number} code */
  async function exit(code) {
    if (exiting) return;
    exiting = true;
    setTimeout(() => process.exit(code), stuck ? STUCK_CLEAN_UP_MS : CLEAN_UP_MS);
    try {
      await host.context()?.fiber.dispose();
    } finally {
      process.exit(code);
    }
  }

  /** @param {Request} request */
  async function answer(request) {
    if (request.kind === "call") return callTool(host.context(), request.call);
    const settled = await host.settle(request);
    stuck = settled.stuck;
    // A quiet trial is killed, and so never reaches the exit at which Node would save it.
    module.flushCompileCache?.();
    return settled;
  }

  socket.on("close", () => exit(0));
  createInterface({ input: socket })
    .on("error", () => exit(0))
    .on("line", async (line) => {
      try {
        const reply = await answer(JSON.parse(line));
        if (!exiting) socket.write(`${JSON.stringify(reply, wellFormed)}\n`);
      } catch (error) {
        if (!exiting) console.error(error);
        exit(1);
      }
    });
  return exit;
}
