// The bundler and its parser. They are not beside these scripts, but in the folder that the builder is given.
import { createRequire } from "node:module";
import { join } from "node:path";

const require = createRequire(join(process.argv[2], "_"));

/** @type {typeof import("rolldown")} */
export const { rolldown } = require("rolldown");
/** @type {typeof import("rolldown/utils")} */
export const { parseSync, Visitor } = require("rolldown/utils");
