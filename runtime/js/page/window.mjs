// Makes this worker's global object a page's window.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { workerData } from "node:worker_threads";
import { fetchFor } from "./fetch.mjs";
import { inert, noteLack, watchLacks } from "./lacks.mjs";

const { library } = workerData;
/** linkedom's build that needs no other package. */
export const DOM_LIBRARY = pathToFileURL(join(library, "linkedom/worker.js")).href;
const dom = await import(DOM_LIBRARY);
const { browser } = JSON.parse(readFileSync(join(library, "globals/globals.json"), "utf8"));
const BROWSER_GLOBALS = new Set(Object.keys(browser));
/** Node has these too, and they would reach the network or the disk. */
const SILENCED = ["BroadcastChannel", "EventSource", "WebSocket"];
const USER_AGENT =
  "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";

/** @param {Record<string, unknown>} values */
function define(values, object = globalThis) {
  for (const [name, value] of Object.entries(values)) {
    Object.defineProperty(object, name, { value, configurable: true, writable: true });
  }
}

function storage() {
  /** @type {Map<string, string>} */
  const items = new Map();
  return {
    getItem: (/** @type {string} */ key) => items.get(key) ?? null,
    setItem: (/** @type {string} */ key, /** @type {unknown} */ value) => void items.set(key, String(value)),
    removeItem: (/** @type {string} */ key) => void items.delete(key),
    clear: () => items.clear(),
    key: (/** @type {number} */ index) => [...items.keys()][index] ?? null,
    get length() {
      return items.size;
    },
  };
}

/** A script that needs one of Node's globals must fail, as it does in a browser. */
function hideNode() {
  for (const name of ["Buffer", "clearImmediate", "global", "process", "setImmediate"]) {
    const value = Reflect.get(globalThis, name);
    // Node's own Response reads some of them.
    const get = () => (new Error().stack?.split("\n")[2]?.includes("node:") ? value : undefined);
    const set = (/** @type {unknown} */ own) => define({ [name]: own });
    Object.defineProperty(globalThis, name, { configurable: true, get, set });
  }
}

/** Defines the globals that are the same for every page. */
export function prepareWindow() {
  const isMissing = (/** @type {string} */ name) => BROWSER_GLOBALS.has(name) && !(name in globalThis);
  define(Object.fromEntries(Object.entries(dom).filter(([name]) => isMissing(name))));
  const absent = [...BROWSER_GLOBALS].filter((name) => isMissing(name) || SILENCED.includes(name));
  define(Object.fromEntries(absent.map((name) => [name, name.startsWith("on") ? null : inert(name)])));
}

/**
 * @param {URL} address
 * @param {string} html
 * @returns the document
 */
export function openWindow(address, html) {
  const view = dom.parseHTML(html);
  const { document } = view;
  const fromView = [
    "Image",
    "MutationObserver",
    "customElements",
    "addEventListener",
    "removeEventListener",
    "dispatchEvent",
  ];
  const location = Object.assign(new URL(address.origin), { assign() {}, replace() {}, reload() {} });

  define(Object.fromEntries(fromView.map((name) => [name, view[name]])));
  define(Object.fromEntries(["window", "self", "top", "parent"].map((name) => [name, globalThis])));
  define({
    document,
    location,
    Event: dom.Event,
    CustomEvent: dom.CustomEvent,
    EventTarget: dom.EventTarget,
    origin: address.origin,
    innerWidth: 1280,
    innerHeight: 800,
    devicePixelRatio: 1,
    isSecureContext: true,
    localStorage: storage(),
    sessionStorage: storage(),
    navigator: watchLacks({
      userAgent: USER_AGENT,
      platform: "Linux x86_64",
      language: "en-US",
      languages: ["en-US"],
      onLine: true,
    }),
    fetch: fetchFor.bind(undefined, location),
    matchMedia: (/** @type {string} */ media) =>
      Object.assign(new dom.EventTarget(), { media, matches: false, addListener() {}, removeListener() {} }),
  });

  define(
    {
      location,
      baseURI: location.href,
      readyState: "complete",
      visibilityState: "visible",
      hidden: false,
      cookie: "",
      fonts: inert("document.fonts"),
    },
    document,
  );
  define({ getContext: inert("a canvas") }, dom.HTMLCanvasElement.prototype);
  watchLacks(dom.EventTarget.prototype);
  for (const name of ["append", "appendChild"]) watchResources(document.head, name);
  hideNode();
  return document;
}

/**
 * Nothing that a script adds to the head is loaded, so it would wait for that in vain.
 * @param {Record<string, Function>} head
 * @param {string} method
 */
function watchResources(head, method) {
  const add = head[method];
  head[method] = (/** @type {{localName?: string}[]} */ ...nodes) => {
    if (nodes.some((node) => node.localName === "script" || node.localName === "link"))
      noteLack("loads a script or a style sheet");
    return add.apply(head, nodes);
  };
}
