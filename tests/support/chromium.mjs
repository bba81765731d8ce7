// node chromium.mjs PLAYWRIGHT_MODULES URL [SELECTOR]: prints "works" or "blank", as a user would find the
// page, or the text of that element once it is visible.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";

const [modules, address, selector] = process.argv.slice(2);
const { chromium } = createRequire(import.meta.url)(join(modules, "playwright-core"));

const executablePath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
// Under Wine the browser is Linux's, and runs already.
const browser = process.env.RUNNING_CHROMIUM
  ? await chromium.connectOverCDP(process.env.RUNNING_CHROMIUM)
  : await chromium.launch({ executablePath, channel: executablePath ? undefined : "chrome", args: ["--disable-quic"] });
const page = await browser.newPage();

// Some faults show only if the host's own scripts arrive first. Those marked `immediately` always come before.
await page.route(/\/plugins\/(?!@deepseek-ai\/).*client\.js/, async (route) => {
  await page.waitForFunction((asked) => {
    const { entries } = Reflect.get(globalThis, "__DSH_BOOT__");
    if (entries.some(({ url, immediately }) => immediately && asked.endsWith(url))) return true;
    const hosts = entries.filter(({ id }) => id.startsWith("@deepseek-ai/"));
    return hosts.every(({ url }) => performance.getEntriesByName(location.origin + url).length > 0);
  }, route.request().url());
  await route.continue();
});

await page.goto(address, { waitUntil: "commit" });
const verdict = await page.waitForFunction(() => {
  const splash = document.querySelector("[data-dsh-boot]");
  if (splash) return splash.textContent.includes("Failed to load plugins") && "blank";
  return document.querySelector("#root > *") && "works";
});
const element = selector && (await page.waitForSelector(selector));
console.log(await (element ? element.textContent() : verdict.jsonValue()));
await browser.close();
