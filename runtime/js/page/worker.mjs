// Loads the host's page as a browser would: its HTML, its classic scripts, and then its modules.
import { once } from "node:events";
import process from "node:process";
import { parentPort, workerData } from "node:worker_threads";
import { compileModule, compileStockPage, runScript, saveStockPage } from "../boot-cache/page.mjs";
import { intercept } from "../intercept.mjs";
import { fetchFor } from "./fetch.mjs";
import { watchPlugins } from "./plugins.mjs";
import { openWindow, prepareWindow } from "./window.mjs";

const host = /** @type {import("node:worker_threads").MessagePort} */ (parentPort);
/** @type {import("../boot-cache/index.mjs").BootCache | null} */
const cache = workerData.bootCache;
if (cache?.mode === "use") compileStockPage(cache.file);
// Node loads these classes on first use, which may as well be while the host boots.
await new Response(new Request("http://127.0.0.1/").url).text();
prepareWindow();
const address = new URL((await once(host, "message"))[0].address);
// A browser logs these and goes on.
process.on("uncaughtException", () => {});
Error.stackTraceLimit = 30;

/** @param {string} url */
async function download(url) {
  const response = await fetchFor(address, url);
  if (!response.ok) throw new Error(`${new URL(url).pathname} answers with status ${response.status}`);
  return response.text();
}

/**
 * A script is known by this, since the port differs between trials.
 * @param {string} url
 */
const nameOf = (url) => url.replace(address.origin, "");

/** @type {Map<string, Promise<import("node:vm").SourceTextModule>>} */
const modules = new Map();

/** @param {string} url */
function moduleAt(url) {
  const module = modules.get(url) ?? download(url).then((source) => compileModule(nameOf(url), source));
  modules.set(url, module);
  return module;
}

/** @param {string} url */
async function runModule(url) {
  const module = await moduleAt(url);
  await module.link((specifier, { identifier }) => moduleAt(new URL(specifier, new URL(identifier, address)).href));
  // The timers that the shell sets as it loads only warm up its syntax highlighter, at great cost.
  let isLoading = true;
  intercept(globalThis, "setTimeout", (run) => (isLoading ? 0 : run()));
  const evaluation = module.evaluate();
  isLoading = false;
  await evaluation;
}

/** @returns {Promise<import("./check.mjs").PageReport>} */
async function load() {
  const document = openWindow(address, await download(address.href));
  /** @type {{isModule: boolean, url: string, text: string}[]} */
  const scripts = [...document.querySelectorAll("script")]
    .filter((script) => /^(module|text\/javascript|)$/.test(script.getAttribute("type") ?? ""))
    .map((script) => ({
      isModule: script.getAttribute("type") === "module",
      url: new URL(script.getAttribute("src") ?? "", address).href,
      text: script.textContent,
    }))
    .filter(({ url }) => url.startsWith(address.origin));
  const shell = scripts.filter(({ isModule, text }) => isModule && !text);
  shell.forEach(({ url }) => moduleAt(url));

  for (const { url, text } of scripts.filter(({ isModule }) => !isModule)) {
    await Promise.resolve(text || download(url))
      .then((source) => runScript(nameOf(url), source))
      .catch(() => {});
  }
  const report = watchPlugins((url) => download(new URL(url, address).href));
  for (const { url } of shell) await runModule(url);
  return report;
}

const report = await load().catch((error) => ({
  unverified: `the page could not be loaded without a browser: ${error.message}`,
}));
if (cache?.mode === "warm") saveStockPage(cache.file);
host.postMessage({ report }, []);
