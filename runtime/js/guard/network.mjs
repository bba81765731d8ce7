// No connection is made, no name is looked up and no port is bound.
import dgram from "node:dgram";
import dns from "node:dns";
import net from "node:net";
import { intercept } from "../intercept.mjs";
import { runningRow } from "../running-row.mjs";
import { checkCalls, holdUp, stopped } from "./interference.mjs";

const FIRST_MADE_UP_PORT = 49152;

/** @type {Set<{owner: import("./interference.mjs").Owner, refuse: () => void}>} */
const held = new Set();
/** @type {Map<net.Server, net.AddressInfo | string>} */
const addresses = new Map();

export function guardNetwork() {
  intercept(net.Socket.prototype, "connect", (_, args, socket) => hold(socket, endpoint(args.flat())));
  intercept(net.Server.prototype, "listen", (_, args, server) => pretendToListen(server, args));
  intercept(net.Server.prototype, "address", (_, __, server) => addresses.get(server) ?? null);
  intercept(net.Server.prototype, "close", (_, [callback], server) => pretendToClose(server, callback));
  for (const name of ["bind", "connect", "send"]) {
    intercept(dgram.Socket.prototype, name, (_, __, socket) => {
      holdUp("uses UDP");
      return socket;
    });
  }

  checkCalls(dns, "lookup", (host) => (net.isIP(host) || host === "localhost" ? undefined : noSuchHost(host)));
  for (const name of Object.keys(dns).filter((key) => /^(resolve|reverse|lookupService)/.test(key))) {
    checkCalls(dns, name, noSuchHost);
    checkCalls(dns.Resolver.prototype, name, noSuchHost);
    checkCalls({ promises: dns.promises.Resolver.prototype }, name, noSuchHost);
  }
}

/** @param {string} host */
function noSuchHost(host) {
  return stopped(`looks up ${host}`, "ENOTFOUND");
}

/**
 * Ends the wait of a row that cannot start without an answer. Many then carry on.
 * @param {import("./interference.mjs").Owner} owner
 */
export function refuseConnections(owner) {
  for (const connection of held) {
    if (connection.owner !== owner) continue;
    held.delete(connection);
    runningRow.run(owner, connection.refuse);
  }
}

/**
 * What `connect` or `listen` was asked for.
 * @param {unknown[]} args
 * @returns {{host?: string, port?: number | string, path?: string}}
 */
function endpoint([first, second]) {
  if (typeof first === "object" && first) return first;
  if (typeof first === "string" && Number.isNaN(Number(first))) return { path: first };
  return {
    port: typeof first === "function" ? 0 : Number(first ?? 0),
    host: typeof second === "string" ? second : undefined,
  };
}

/**
 * Leaves a connection pending, which harms less than a refusal: nothing has to handle it.
 * @param {net.Socket} socket
 * @param {ReturnType<typeof endpoint>} target
 */
function hold(socket, { host = "localhost", port, path }) {
  const reason = `connects to ${path || `${host}:${port}`}`;
  // A row that throws straight after it began to connect has not waited for an answer.
  setImmediate(holdUp, reason);
  held.add({ owner: runningRow.getStore(), refuse: () => socket.destroy(stopped(reason, "ECONNREFUSED")) });
  return Object.assign(socket, { connecting: true });
}

/**
 * Fails as the system would if the port is invalid, or another row of this trial has it.
 * @param {net.Server} server
 * @param {unknown[]} args
 */
function pretendToListen(server, args) {
  const { host = "0.0.0.0", port: asked, path } = endpoint(args);
  const port = new net.SocketAddress({ port: Number(asked ?? 0) }).port || FIRST_MADE_UP_PORT + addresses.size;
  const callback = args.at(-1);
  if (typeof callback === "function") server.once("listening", () => callback.call(server));

  if (
    !path &&
    [...addresses.values()].some((other) => typeof other === "object" && other.port === port && other.address === host)
  ) {
    const error = new Error(`listen EADDRINUSE: address already in use ${host}:${port}`);
    process.nextTick(() => server.emit("error", Object.assign(error, { code: "EADDRINUSE", port })));
    return server;
  }
  addresses.set(server, path ?? { address: host, port, family: net.isIPv6(host) ? "IPv6" : "IPv4" });
  Object.defineProperty(server, "listening", { configurable: true, get: () => addresses.has(server) });
  process.nextTick(() => server.emit("listening"));
  return server;
}

/**
 * @param {net.Server} server
 * @param {() => void} [callback]
 */
function pretendToClose(server, callback) {
  addresses.delete(server);
  if (callback) server.once("close", callback);
  process.nextTick(() => server.emit("close"));
  return server;
}
