// The state of each row in a Cordis loader's tree.
import { toolNames } from "./tools.mjs";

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
 * @typedef {{state: number, ctx: Context, inject: object, await(): Promise<unknown>, dispose(): Promise<void>}} Fiber
 * @typedef {{update(rows: Row[]): Promise<void>, remove(id: string): Promise<void>}} Group
 * @typedef {object} Entry
 * @property {Context} ctx
 * @property {Row} options
 * @property {boolean} disabled
 * @property {(row: Row) => boolean} disabledOf
 * @property {Group} parent
 * @property {Fiber} [fiber]
 * @property {Group} [subgroup]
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
 * @typedef {{state: "active" | "disabled" | "failed" | "waiting", detail?: string | string[]}} State
 * @typedef {{rows: ({id: string, name: string} & State)[], tools: string[], failure?: string}} Report
 * @typedef {{report: Report, stuck: boolean}} Settled
 */

const FIBER = { pending: 0, active: 2, failed: 3 };

/** @type {WeakMap<Entry, {row: Row, error: unknown}>} */
const failures = new WeakMap();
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
    try {
      await update.call(this, row, ...flags);
    } catch (error) {
      failures.set(this, { row: { ...this.options, ...row }, error });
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
 * The cause of an error, without the loader's wrapping and without stack frames.
 * @param {unknown} error
 * @returns {string}
 */
export function describe(error) {
  if (!(error instanceof Error)) return String(error);
  if (/^failed to \w+ loader entry /.test(error.message) && "cause" in error) return describe(error.cause);
  if (error instanceof AggregateError && error.errors.length > 0) return error.errors.map(describe).join("; ");
  // dsh-tools reads `output` without asking whether it is there.
  if (/\(reading 'render'\)\n\s+at .*defineTool /.test(error.stack ?? "")) {
    return "a tool has no `output`; give defineTool an `output: { schema, render }`";
  }
  return error.message.replaceAll(/\n\s+at .*/g, "").trim() || error.name;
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
  if (fiber?.state === FIBER.active || entry.subgroup) return { state: "active" };
  if (fiber?.state !== FIBER.pending) throw new Error(`it did not finish ${fiber ? "starting" : "loading"} in time`);
  const missing = Object.keys(fiber.inject).filter((service) => fiber.ctx.get(service) === undefined);
  return { state: "waiting", detail: missing };
}

/**
 * @param {Entry} entry
 * @returns {Promise<Report["rows"]>}
 */
async function rowsOf(entry) {
  const row = failures.get(entry)?.row ?? entry.options;
  /** @type {State} */
  const state = await stateOf(entry).catch((error) => ({ state: "failed", detail: describe(error) }));
  // The rows of a group that never started share its state.
  const rows = entry.subgroup ? [row] : [row, ...descendants(row)];
  return rows.map(({ id, name = "" }) =>
    Object.assign({ id: String(!id || madeUpIds.has(id) ? name : id), name: String(name) }, state),
  );
}

/**
 * @param {Context} ctx
 * @param {(entry: Entry) => boolean} isHosts whether the host added an entry, which then counts only if it is not up
 * @returns {Promise<Report>}
 */
export async function inspect(ctx, isHosts) {
  /** @param {Entry} entry */
  const shown = async (entry) => (await rowsOf(entry)).filter((row) => row.state !== "active" || !isHosts(entry));
  const rows = (await Promise.all([...ctx.loader.entries()].map(shown))).flat();
  try {
    return { rows, tools: toolNames(ctx) };
  } catch (error) {
    return { rows, tools: [], failure: describe(error) };
  }
}
