// The state of each plugin in the page. The shell itself would name only the first that fails.
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { runScript } from "../boot-cache/page.mjs";
import { intercept } from "../intercept.mjs";
import { lackOf, scriptOwners } from "./lacks.mjs";
import { DOM_LIBRARY } from "./window.mjs";

/**
 * @typedef {import("../rows.mjs").Context} Context
 * @typedef {import("../rows.mjs").Fiber} Fiber
 * @typedef {import("../rows.mjs").RowReport} RowReport
 * @typedef {{manifest: {plugins: {id: string}[], modules: {id: string, url: string}[]}}} Modules
 */

const FIBER = { pending: 0, active: 2, failed: 3 };
/** A browser would fail in the same way, whatever else the script uses. */
const OWN_FAULT = /^client-modules: |\bslot\b|without inject|has been registered|already registered| is not defined$/;
const POLL_MS = 2;
/** For how many polls a plugin may wait for something that only a browser has. */
const STALL_POLLS = 100;
const NOT_UNDERSTOOD = "dshpin does not know how this host's page loads its plugins";

/** @type {Context | undefined} */
let ctx;
/** @type {Map<string, unknown>} */
const errors = new Map();
/** @type {Map<string, unknown>} What a script threw as it ran, which matters only if it did not register. */
const scriptErrors = new Map();
/** @type {Set<string>} */
const imported = new Set();
let isMounted = false;

/**
 * Stands between the shell and its module loader. Call it before the shell runs.
 * @param {(url: string) => Promise<string>} download
 * @returns {Promise<import("./check.mjs").PageReport>}
 */
export function watchPlugins(download) {
  const loader = Reflect.get(globalThis, "__ModuleLoader__");
  if (!loader?.create) throw new Error(NOT_UNDERSTOOD);
  return new Promise((resolve) => {
    intercept(loader, "create", (run, [options]) => {
      intercept(options.staticModules["@deepseek-ai/cordis"].Context.prototype, "extend", (extend, _, self) => {
        ctx ??= self.root;
        return extend();
      });
      options.loadBundle = (/** @type {string} */ url) => runBundle(url, download(url));
      const modules = run();
      resolve(boot(modules));
      return modules;
    });
    // The shell reports here that it could not even begin.
    intercept(console, "error", (_, [error]) => resolve({ unverified: `${NOT_UNDERSTOOD}: ${error}` }));
  });
}

/**
 * @param {string} url
 * @param {Promise<string>} source
 */
async function runBundle(url, source) {
  const text = await source;
  try {
    runScript(url, text);
  } catch (error) {
    scriptErrors.set(scriptOwners.get(url) ?? url, error);
  }
}

/**
 * @param {Modules} modules
 * @returns {Promise<import("./check.mjs").PageReport>}
 */
async function boot(modules) {
  const names = modules.manifest.plugins.map(({ id }) => id);
  const hostsOwn = names.filter((name) => name.startsWith("@deepseek-ai/"));
  modules.manifest.modules.forEach(({ id, url }) => scriptOwners.set(url, id));

  // A script that fills a slot wrongly fails only if the slot is there first, so the host's go first.
  const hostsSettled = settled(hostsOwn);
  let isObserved = false;
  intercept(modules, "import", async (run, [name]) => {
    if (ctx && !isObserved) observe(ctx);
    isObserved = true;
    if (names.includes(name) && !hostsOwn.includes(name)) await hostsSettled;
    return run()
      .catch((/** @type {unknown} */ error) => {
        errors.set(name, scriptErrors.get(name) ?? error);
        throw error;
      })
      .finally(() => imported.add(name));
  });
  await hostsSettled;
  await settled(names);

  const page = names.map(stateOf);
  if (!isMounted && page.every(({ state }) => state === "active")) {
    page.push({ id: "shell", name: "@deepseek-ai/dsh-web-frontend", state: "waiting", detail: ["uiRenderer"] });
  }
  return { page };
}

/** @param {Context} root */
function observe(root) {
  root.on(
    "internal/status",
    (/** @type {Fiber} */ fiber) => {
      const { entry } = fiber;
      if (fiber.state !== FIBER.failed || !entry || fiber.parent.fiber.entry === entry) return;
      const { name } = entry.options;
      fiber.await().catch((error) => errors.set(name, error));
    },
    { global: true },
  );
  // That the shell could mount is enough. Nothing need be rendered.
  root.on(
    "internal/service",
    (name, service) => {
      if (name !== "uiRenderer" || !service) return;
      isMounted = true;
      service.mount = () => () => {};
    },
    { global: true },
  );
  // A module that is no plugin fails before it has a state.
  intercept(Object.getPrototypeOf(root.loader.root), "create", (run, [row]) =>
    run().catch((/** @type {Error} */ error) => {
      if (!errors.has(row.name)) errors.set(row.name, error.cause ?? error);
      throw error;
    }),
  );
}

/** @param {string} name */
function fiberOf(name) {
  return [...(ctx?.loader?.entries() ?? [])].find((entry) => entry.options.name === name)?.fiber;
}

/**
 * Waits until these plugins are done starting, or wait only for what a browser has.
 * @param {string[]} names
 */
async function settled(names) {
  for (let polls = 0; polls < STALL_POLLS; polls++) {
    await sleep(POLL_MS);
    await nextTurn();
    const starting = names.filter((name) => !imported.has(name) || fiberOf(name)?.inertia);
    if (starting.length === 0) return;
    if (!starting.every(lackOf)) polls = 0;
  }
}

/** @param {string} name */
function servicesOf(name) {
  const store = ctx?.reflect.store ?? {};
  const services = Reflect.ownKeys(store).map((key) => store[key]);
  return services.filter(({ fiber }) => fiber.entry?.options.name === name).map((service) => service.name);
}

/**
 * @param {string} name
 * @returns {RowReport}
 */
function stateOf(name) {
  const [row, fiber] = [{ id: name, name }, fiberOf(name)];
  if (errors.has(name)) {
    const error = errors.get(name);
    const { message = String(error), stack = "" } = Object(error);
    const ofLibrary = stack.includes(DOM_LIBRARY) ? "uses the DOM in a way that only a browser answers" : undefined;
    const excuse = OWN_FAULT.test(message) ? undefined : (lackOf(name) ?? ofLibrary);
    return { ...row, state: "failed", detail: message.replace(/^client-modules: | — .*/gs, ""), excuse };
  }
  if (fiber?.state === FIBER.active) return { ...row, state: "active", provides: servicesOf(name) };
  if (fiber?.state !== FIBER.pending)
    return { ...row, state: "failed", detail: "it did not finish starting", excuse: lackOf(name) };
  return {
    ...row,
    state: "waiting",
    detail: Object.keys(fiber.inject).filter((service) => ctx?.get(service) === undefined),
  };
}
