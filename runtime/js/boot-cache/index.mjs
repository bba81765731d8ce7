// The boot cache: what a boot of the stock web profile loads from the host, ready to run in one file.
// `record.mjs` watches such a boot, `build.mjs` makes the cache from that, and `use.mjs` boots from it.
// `page.mjs` keeps the web page's scripts in a second file, for trials.

/** @typedef {{mode: "record" | "warm" | "use", file: string}} BootCache */

/** With these, modules resolve otherwise than was recorded, or someone wants to see each one load. */
const LOADER_OPTIONS = /(^|\s)(-[Cr]\b|--(conditions|import|require|inspect|preserve.symlinks|(experimental.)?loader))/;

/**
 * @param {import("../preload.mjs").Settings} settings
 * @param {BootCache} bootCache
 */
export async function startBootCache(settings, { mode, file }) {
  if (LOADER_OPTIONS.test(process.env.NODE_OPTIONS ?? "")) return;
  if (mode === "record") return (await import("./record.mjs")).recordBoot(settings, file);
  const { useCache, warmCache } = await import("./use.mjs");
  if (mode === "warm") warmCache(settings, file);
  else useCache(settings, file);
}
