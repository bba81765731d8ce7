// The host's side of the page check. The page boots in a worker, whose requests are handed to the web
// server in memory, so that no port is needed.
import { duplexPair } from "node:stream";
import { buffer } from "node:stream/consumers";
import { Worker } from "node:worker_threads";
import { intercept } from "../intercept.mjs";

/**
 * @typedef {Pick<import("../rows.mjs").Report, "page" | "unverified">} PageReport
 * @typedef {(server: import("node:net").Server) => Promise<PageReport>} PageCheck
 * @typedef {{id: number, url: string, method: string, headers: Record<string, string>, body?: Uint8Array}} PageRequest
 * @typedef {{id: number, status: number, headers: [string, string][], body: Uint8Array, error?: string}} PageResponse
 */

// An import would load the WebSocket client too, ahead of the host's boot.
const { request } = process.getBuiltinModule("node:http");

const TIMEOUT_MS = 20_000;

/**
 * Starts loading the DOM library and the page's cached scripts at once, beside the host's own boot.
 * @param {string} library the node_modules that holds it
 * @param {import("../boot-cache/index.mjs").BootCache | null} bootCache
 * @returns {PageCheck}
 */
export function preparePage(library, bootCache) {
  const execArgv = ["--experimental-vm-modules", "--no-warnings"];
  const worker = new Worker(new URL("worker.mjs", import.meta.url), { execArgv, workerData: { library, bootCache } });
  /** @type {PromiseWithResolvers<PageReport>} */
  const { promise: report, resolve } = Promise.withResolvers();
  worker.on("error", (error) =>
    resolve({ unverified: `the page could not be loaded without a browser: ${error.message}` }),
  );
  worker.unref();

  // Later hosts put a token in the address that they print.
  let path = "/";
  intercept(console, "log", (run, [line]) => {
    path = /^dsh web: http:\/\/[^/\s]+(\/\S*)/.exec(line)?.[1] ?? path;
    return run();
  });

  return (server) => {
    const { port } = /** @type {import("node:net").AddressInfo} */ (server.address() ?? {});
    if (!port) return Promise.resolve({});
    worker.on("message", async (message) => {
      if (message.report) return resolve(message.report);
      const response = await respond(server, port, message).catch((error) => ({
        id: message.id,
        error: String(error),
      }));
      worker.postMessage(response, []);
    });
    worker.postMessage({ address: `http://127.0.0.1:${port}${path}` }, []);
    setTimeout(resolve, TIMEOUT_MS, { unverified: `the page did not load within ${TIMEOUT_MS / 1000} s` }).unref();
    return report;
  };
}

/**
 * @param {import("node:net").Server} server
 * @param {number} port
 * @param {PageRequest} asked
 * @returns {Promise<PageResponse>}
 */
async function respond(server, port, { id, url, method, headers, body }) {
  const [near, far] = duplexPair();
  const address = { remoteAddress: "127.0.0.1", localAddress: "127.0.0.1", localPort: port };
  const options = { setTimeout: () => far, setNoDelay: () => far, setKeepAlive: () => far };
  server.emit("connection", Object.assign(far, address, options));
  /** @type {import("node:http").IncomingMessage} */
  const response = await new Promise((resolve, reject) => {
    request(url, { method, headers, createConnection: () => near }, resolve)
      .on("error", reject)
      .end(body);
  });
  const lines = Object.entries(response.headersDistinct).flatMap(([name, values = []]) =>
    values.map((value) => /** @type {[string, string]} */ ([name, value])),
  );
  return { id, status: response.statusCode ?? 0, headers: lines, body: await buffer(response) };
}
