// Has the dsh host take the agent's files from the profile, and find a profile outside the home.
//
// A patch cannot do this: presets mount rows that no patch reaches, and the launcher reads the home's
// patch before any row exists. So a few of the host's modules get a stand-in when they are imported.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import module from "node:module";
import { homedir } from "node:os";
import { basename, join, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

/** @typedef {import("./preload.mjs").Settings} Settings */

/** The host's packages that work out where the home's files are. Other code sees the home as it is. */
const READERS = [
  "dsh",
  "dsh-agent-instructions",
  "dsh-app-boot",
  "dsh-settings",
  "dsh-settings-file",
  "dsh-skill-filesystem",
];
/** The plugins that agent-plugins.mjs wraps. */
const WRAPPED = /^@deepseek-ai\/dsh-(?:agent-presets|mcp-client|settings-file|skill-filesystem)$/;

/** @type {Settings} */
export let settings;
/** @type {{folder: string, isolated: boolean} | undefined} */
export let agent;
/** @type {Map<string, string>} Where the readers are sent, by the path that they work out. */
const moves = new Map();
/** @type {string[]} Their folders, as URLs. */
let readers = [];
let hidesHomePatch = false;

/**
 * What the readers get for `join`.
 * @param {string[]} parts
 */
export function joinAndMove(...parts) {
  const path = join(...parts);
  if (path === homePatch()) hidesHomePatch = true;
  return moves.get(path) ?? path;
}

/**
 * @param {string} specifier
 * @param {string} parentURL
 */
function isReadersPath(specifier, parentURL) {
  return specifier === "node:path" && readers.some((folder) => parentURL.startsWith(folder));
}

/**
 * A built-in as one module is to see it. The boot cache asks, since it links modules without Node's hooks.
 * @param {string} parentURL
 * @param {string} specifier
 * @param {Record<string, unknown>} exports
 */
export function builtinFor(parentURL, specifier, exports) {
  return isReadersPath(specifier, parentURL) ? { ...exports, join: joinAndMove } : exports;
}

function homePatch() {
  return join(settings.home, "cordis.patch.yml");
}

function planMoves() {
  const { home, profile, profileName } = settings;
  moves.set(join(home, "profiles", profileName), profile);
  if (!agent) return;
  // The host reads only one of each of these.
  for (const name of ["settings.yaml", "AGENTS.md"]) {
    const own = join(agent.folder, name);
    if (agent.isolated || existsSync(own)) moves.set(join(home, name), own);
  }
  if (!agent.isolated) return;
  const agentsHome = resolve(process.env.DSH_AGENTS_HOME ?? join(homedir(), ".agents"));
  for (const hidden of [homePatch(), join(home, "skills"), join(agentsHome, "skills")]) {
    // Its folder exists, so the host can watch for the file, and nothing ever writes it.
    moves.set(hidden, fileURLToPath(new URL(`no-${basename(hidden)}`, import.meta.url)));
  }
}

/**
 * The module that stands in for an import, if any does.
 * @param {string} specifier
 * @param {string} parentURL
 */
function standIn(specifier, parentURL) {
  if (isReadersPath(specifier, parentURL)) return "agent-path.mjs";
  // The loader imports a row from a folder, where all other imports come from a file.
  if (!agent || !WRAPPED.test(specifier) || !parentURL.endsWith("/")) return undefined;
  if (agent.isolated && !hidesHomePatch) {
    throw new Error("dshpin cannot keep the home's patch from this version of dsh, as `dshpin.isolated` asks");
  }
  return `agent-plugins.mjs?name=${specifier}`;
}

/**
 * What a profile's package.json says, which dshpin has checked.
 * @param {string} profile
 */
function agentOf(profile) {
  const manifest = join(profile, "package.json");
  const keys = existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")).dshpin : undefined;
  if (!keys?.agent && !keys?.isolated) return undefined;
  return { folder: resolve(profile, keys.agent ?? "agent"), isolated: keys.isolated === true };
}

/** @param {Settings} given */
export function mountAgent(given) {
  settings = given;
  agent = agentOf(settings.profile);
  if (!agent && settings.profile === join(settings.home, "profiles", settings.profileName)) return;
  planMoves();
  readers = READERS.map((name) => join(settings.hostModules, "@deepseek-ai", name))
    .filter((folder) => existsSync(folder))
    .map((folder) => pathToFileURL(realpathSync(folder) + sep).href);
  // Every Node that runs the dsh host has it.
  module.registerHooks?.({
    resolve(specifier, context, next) {
      const file = standIn(specifier, context.parentURL ?? "");
      return file ? { url: new URL(file, import.meta.url).href, shortCircuit: true } : next(specifier, context);
    },
  });
}
