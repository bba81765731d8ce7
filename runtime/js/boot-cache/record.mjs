// Notes what a boot loads from the host, and how each request for it was resolved.
import { realpathSync, writeFileSync } from "node:fs";
import module from "node:module";
import { pathToFileURL } from "node:url";
import { serialize } from "node:v8";
import { HostNames, isRequire, request } from "./names.mjs";

/**
 * @param {import("../preload.mjs").Settings} settings
 * @param {string} file Where the recording is written when the host exits.
 */
export async function recordBoot({ hostModules }, file) {
  const host = new HostNames(hostModules);
  // Only Node can run a module as the main one.
  const entry = pathToFileURL(realpathSync(process.argv[1])).href;
  /** @type {import("./names.mjs").Recording} */
  const recording = { resolved: new Map(), formats: new Map() };

  module.registerHooks({
    resolve(specifier, context, next) {
      const key = request(specifier, host.id(context.parentURL), isRequire(context));
      const found = next(specifier, context);
      const id = host.id(found.url);
      if (key && id) recording.resolved.set(key, id);
      return found;
    },
    load(url, context, next) {
      const loaded = next(url, context);
      const id = host.id(url);
      if (id && !isRequire(context) && url !== entry) recording.formats.set(id, String(loaded.format));
      return loaded;
    },
  });

  await ensureRequireSurvivesHooks(`${file}.cjs`);
  process.on("exit", () => writeFileSync(file, serialize(recording)));
}

/**
 * Once there is any load hook, Node 22.19 and 24.8 give a CommonJS plugin a lesser `require`. Such a Node
 * gets no cache.
 * @param {string} file
 */
async function ensureRequireSurvivesHooks(file) {
  writeFileSync(file, "module.exports = Boolean(require.cache)");
  const { default: survives } = await import(pathToFileURL(file).href);
  if (!survives) throw new Error(`Node ${process.version} is too old for a boot cache`);
}
