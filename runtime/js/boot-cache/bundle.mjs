// Bundles the third-party modules into one script, in which each is still run only when it is asked for.
import { rolldown } from "./rolldown.mjs";

const ENTRY = "entry";
/** The bundler tells how a module imports and exports by the ending of its name. */
const INSIDE = ".mjs";
/** A module that hands on a built-in or a CommonJS file. As an external, that would be loaded before all else. */
const OUTSIDE = ".cjs";
const quote = JSON.stringify;

/** @param {string} name */
const idOf = (name) => name.slice(0, name.lastIndexOf("."));

/**
 * @param {Map<string, string>} texts ES modules and JSON files, by id.
 * @param {(specifier: string, importer: string) => string} target The id that an import leads to.
 * @returns {Promise<string>} A function that returns, by id, a function that returns the module's exports.
 */
export async function bundle(texts, target) {
  /** @param {string} name */
  function code(name) {
    if (name === ENTRY) {
      const entries = [...texts.keys()].map((id) => `${quote(id)}:()=>require(${quote(id + INSIDE)})`);
      return `export default {${entries.join()}}`;
    }
    const id = idOf(name);
    const text = texts.get(id);
    if (text === undefined) return `module.exports=$require(${quote(id)})`;
    if (id.endsWith(".json")) return `export default JSON.parse(${quote(quote(JSON.parse(text)))})`;
    return text.includes("$mport") ? `const $mport=$importer(${quote(id)});${text}` : text;
  }

  /** @type {import("rolldown").Plugin} */
  const recorded = {
    name: "recorded",
    resolveId(specifier, importer, { kind }) {
      if (!importer || importer === ENTRY) return specifier;
      if (kind !== "import-statement") return false;
      const id = target(specifier, idOf(importer));
      return id + (texts.has(id) ? INSIDE : OUTSIDE);
    },
    load: (name) => ({ code: code(name), moduleType: "js" }),
  };
  const build = await rolldown({
    input: ENTRY,
    plugins: [recorded],
    platform: "neutral",
    treeshake: false,
    tsconfig: false,
    logLevel: "silent",
  });
  const minify = { compress: false, mangle: false, codegen: { removeWhitespace: true, asciiOnly: true } };
  const { output } = await build.generate({ format: "iife", name: "$modules", keepNames: true, minify });
  return `(function($importer,$require){"use strict";${output[0].code}\nreturn $modules})`;
}
