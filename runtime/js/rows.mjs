// The state of each row in a Cordis loader's tree.
import { describe, excuse } from "./causes.mjs";
import { rivalOf, servicesOf, toolsOf, watchClaims } from "./claims.mjs";
import { isHeldUp, noteFailure } from "./guard/interference.mjs";
import { refuseConnections } from "./guard/network.mjs";
import { runningRow } from "./running-row.mjs";
import { toolNames } from "./tools.mjs";
import { warningsOf, watchMcpServers } from "./warnings.mjs";

/**
 * The parts of Cordis and its loader that dshpin uses.
 * @typedef {{id: string, name: string, group?: boolean, disabled?: unknown, config?: unknown}} Row
 * @typedef {object} Context
 * @property {Context} root
 * @property {Fiber} fiber
 * @property {Loader} loader
 * @property {string} baseUrl
 * @property {(service: string) => unknown} get
 * @property {(service: string, value: unknown) => void} set
 * @property {(service: string, value: unknown) => void} provide
 * @property {(plugin: unknown) => PromiseLike<unknown>} plugin
 * @property {(event: string, listener: (this: Fiber, ...args: any[]) => unknown, options: {global: true, prepend?: true}) => void} on
 * @property {{store: Record<string | symbol, {name: string, fiber: Fiber}>}} reflect
 * @property {{exporter(exporter: {levels: object, export(message: {fiber?: WeakRef<Fiber>, args: unknown[]}): void}): void}} logger
 * @typedef {object} Fiber
 * @property {number} state
 * @property {Context} ctx
 * @property {Context} parent
 * @property {object} inject
 * @property {Entry} [entry]
 * @property {Promise<void>} [inertia] set while it starts or stops
 * @property {{Config?: import("./warnings.mjs").Schema}} [runtime]
 * @property {() => Promise<unknown>} await
 * @property {() => Promise<void>} dispose
 * @typedef {{update(rows: Row[]): Promise<void>, remove(id: string): Promise<void>}} Group
 * @typedef {object} Entry
 * @property {Context} ctx
 * @property {Row} options
 * @property {boolean} disabled
 * @property {(row: Row) => boolean} disabledOf
 * @property {Group} parent
 * @property {Fiber} [fiber]
 * @property {Group} [subgroup]
 * @property {Loader} [subtree]
 * @property {(row: Row, ...flags: boolean[]) => Promise<void>} update
 * @typedef {object} Loader
 * @property {Group} root
 * @property {Record<string, Entry>} store
 * @property {Record<string, unknown>} builtins
 * @property {() => Iterable<Entry>} entries
 * @property {(row: Row) => string} ensureId
 * @property {() => Promise<unknown>[]} getTasks
 * @property {() => Promise<void>} await
 * @property {(name: string, ...rest: unknown[]) => unknown} import
 * @typedef {{Entry: {prototype: Entry}, EntryTree: {prototype: Loader}, Loader: unknown, Group: unknown}} LoaderModule
 */

/**
 * What runtime/src/host/report.rs reads.
 * @typedef {{state: "active" | "disabled" | "failed" | "waiting", detail?: string | string[], excuse?: string}} State
 * @typedef {{id: string, name: string, rival?: string, provides?: string[], tools?: string[]} & State} RowReport
 * @typedef {{rows: RowReport[], tools: string[], failure?: string, unverified?: string, page?: RowReport[]}} Report
 * @typedef {{report: Report, stuck: boolean}} Settled
 */

const FIBER = { pending: 0, active: 2, failed: 3 };
const STALL_POLL_MS = 10;
/** For how many polls the rows that the guard holds up may go on, once all others are done. */
const STALL_POLLS = 25;

/** @type {WeakMap<Entry, {row: Row, error: unknown}>} */
const failures = new WeakMap();
/** @type {WeakMap<Entry, unknown>} Each row's config, with its expressions evaluated. */
const configs = new WeakMap();
/** @type {Set<Entry>} */
const updating = new Set();
/** @type {Map<string, unknown>} */
const importErrors = new Map();
/** @type {Set<string>} The random ids that the loader gives to rows that have none. */
const madeUpIds = new Set();

/**
 * Imports a module as the profile would.
 * @param {string} specifier
 */
export function importModule(specifier) {
  return import(specifier);
}

/** @type {LoaderModule} */
export const loaderModule = await importModule("@deepseek-ai/cordis-plugin-loader");

/**
 * Makes the loader note each row's failure and go on. Left alone, older loaders undo the whole tree,
 * and newer ones only log an import that fails.
 * @param {(name: string, load: () => unknown) => unknown} importRow
 */
export function isolateFailures(importRow) {
  const { Entry, EntryTree } = loaderModule;
  const { update } = Entry.prototype;
  /** @type {typeof update} */
  Entry.prototype.update = async function (row, ...flags) {
    failures.delete(this);
    updating.add(this);
    try {
      await runningRow.run(this, () => update.call(this, row, ...flags));
    } catch (error) {
      blame(this, error, row);
    } finally {
      updating.delete(this);
    }
  };
  const { ensureId, import: load } = EntryTree.prototype;
  /** @type {typeof ensureId} */
  EntryTree.prototype.ensureId = function (row) {
    const given = row.id;
    const id = ensureId.call(this, row);
    if (!given) madeUpIds.add(id);
    return id;
  };
  /** @type {typeof load} */
  EntryTree.prototype.import = async function (name, ...rest) {
    importErrors.delete(name);
    try {
      if (typeof name !== "string") throw new TypeError("the row has no name");
      return await importRow(name, () => load.call(this, name, ...rest));
    } catch (error) {
      importErrors.set(name, error);
      throw error;
    }
  };
}

/**
 * Makes an error a row's failure, unless it has one.
 * @param {Entry} entry
 * @param {unknown} error
 * @param {Row} [row] what the entry was to become
 */
export function blame(entry, error, row) {
  noteFailure(entry);
  if (!failures.has(entry)) failures.set(entry, { row: { ...entry.options, ...row }, error });
}

/**
 * Follows what the rows of a tree do. It must come before the first of them starts.
 * @param {Context} ctx
 */
export function observe(ctx) {
  watchClaims(ctx);
  watchMcpServers(ctx);
  // A row that waited for a service is started by the row that provides it.
  ctx.on(
    "internal/config",
    function (_config, next) {
      runningRow.enterWith(this.entry);
      const config = next();
      if (this.entry && this.parent.fiber.entry !== this.entry) configs.set(this.entry, config);
      return config;
    },
    { global: true, prepend: true },
  );
  ctx.on(
    "internal/status",
    (/** @type {Fiber} */ fiber) => {
      if (fiber.state === FIBER.failed && fiber.entry?.fiber === fiber) noteFailure(fiber.entry);
    },
    { global: true },
  );
}

/**
 * Ends once the only rows still starting are those that wait for what the guard keeps from them.
 * @param {Loader} loader
 * @param {AbortSignal} signal
 */
export async function stall(loader, signal) {
  for (let polls = 0; polls < STALL_POLLS && !signal.aborted; polls++) {
    await new Promise((resolve) => setTimeout(resolve, STALL_POLL_MS));
    const plugins = [...loader.entries()].filter((entry) => !entry.subgroup && !entry.subtree);
    const starting = plugins.filter((entry) => updating.has(entry) || entry.fiber?.inertia);
    if (starting.length > 0 && starting.every(isHeldUp)) starting.forEach(refuseConnections);
    else polls = 0;
  }
}

/**
 * Waits until no row is importing, starting or stopping.
 * @param {Loader} loader
 */
export async function quiescence(loader) {
  do {
    // A failed row rejects this, and is reported with the others.
    await loader.await().catch(() => {});
    await new Promise(setImmediate);
  } while (loader.getTasks().length > 0);
}

/**
 * Whether `work` ends in time.
 * @param {Promise<unknown>} work
 * @param {number} seconds
 * @returns {Promise<boolean>}
 */
export function endsWithin(work, seconds) {
  return new Promise((resolve, reject) => {
    setTimeout(resolve, Math.min(seconds * 1000, 2 ** 31 - 1), false).unref();
    work.then(() => resolve(true), reject);
  });
}

/**
 * The rows that a group holds, at any depth.
 * @param {Row} row
 * @returns {Row[]}
 */
export function descendants({ group, name, config }) {
  const children = (group || name === "cordis:group") && Array.isArray(config) ? config : [];
  return children.filter(Boolean).flatMap((child) => [child].concat(descendants(child)));
}

/**
 * @param {Entry} entry
 * @returns {Promise<State>}
 */
async function stateOf(entry) {
  const { fiber, options } = entry;
  if (failures.has(entry)) throw failures.get(entry)?.error;
  // The loader keeps a disabled group running, and disables its rows.
  if (entry.disabled || entry.disabledOf(options)) return { state: "disabled" };
  if (!fiber && importErrors.has(options.name)) throw importErrors.get(options.name);
  if (fiber?.state === FIBER.failed) await fiber.await();
  if (fiber?.state === FIBER.active || entry.subgroup || entry.subtree) return { state: "active" };
  if (fiber?.state !== FIBER.pending) throw new Error(`it did not finish ${fiber ? "starting" : "loading"} in time`);
  const missing = Object.keys(fiber.inject).filter((service) => fiber.ctx.get(service) === undefined);
  return { state: "waiting", detail: missing };
}

/**
 * Its name, if it was given none.
 * @param {Row} row
 */
function idOf({ id, name = "" }) {
  return String(!id || madeUpIds.has(id) ? name : id);
}

/** @param {Entry} entry */
function rowOf(entry) {
  return failures.get(entry)?.row ?? entry.options;
}

/**
 * @param {Entry} entry
 * @param {Entry[]} all
 * @returns {Promise<RowReport[]>}
 */
async function rowsOf(entry, all) {
  const state = await stateOf(entry).catch((error) => {
    const rival = rivalOf(entry, describe(error), all);
    return {
      state: /** @type {const} */ ("failed"),
      detail: describe(error),
      excuse: excuse(error, entry, configs.get(entry)),
      rival: rival && idOf(rowOf(rival)),
    };
  });
  const details = { provides: servicesOf(entry), tools: toolsOf(entry), ...warningsOf(entry) };
  // The rows of a group that never started share its state.
  const rows = entry.subgroup ? [rowOf(entry)] : [rowOf(entry), ...descendants(rowOf(entry))];
  return rows.map((row) => Object.assign({ id: idOf(row), name: String(row.name ?? "") }, state, details));
}

/**
 * @param {Context} ctx
 * @param {(entry: Entry) => boolean} isHosts whether the host added an entry, which then counts only if it is not up
 * @returns {Promise<Report>}
 */
export async function inspect(ctx, isHosts) {
  const all = [...ctx.loader.entries()];
  /** @param {Entry} entry */
  const shown = async (entry) => (await rowsOf(entry, all)).filter((row) => row.state !== "active" || !isHosts(entry));
  const rows = (await Promise.all(all.map(shown))).flat();
  try {
    return { rows, tools: toolNames(ctx) };
  } catch (error) {
    return { rows, tools: [], failure: describe(error) };
  }
}
