// Stands in for the host's plugin that the URL names, and points it at the profile.
import { existsSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { agent as mounted, settings } from "./agent.mjs";

/**
 * @typedef {Record<string, any>} Config
 * @typedef {{apply(ctx: unknown, config: Config): unknown}} Plugin
 * @typedef {new (ctx: unknown, config: Config) => any} Service
 */

const agent = /** @type {NonNullable<typeof mounted>} */ (mounted);

/**
 * The profile's skills rank after the project's and before the home's.
 * @param {Plugin} plugin
 * @returns {Plugin}
 */
function skills(plugin) {
  return {
    ...plugin,
    apply(ctx, config) {
      // Such a row serves only the folders that it names.
      if (config.includeDefaultRoots === false) return plugin.apply(ctx, config);
      const customSkillDirs = [...(config.customSkillDirs ?? []), join(agent.folder, "skills")];
      return plugin.apply(ctx, { ...config, customSkillDirs });
    },
  };
}

/**
 * The page saves a new preset into the first root that is the user's, which is now the profile's.
 * @param {Service} Presets
 */
function presets(Presets) {
  return class AgentPresets extends Presets {
    /** @param {ConstructorParameters<Service>} given */
    constructor(...[ctx, config]) {
      const roots = [...config.roots, { path: join(agent.folder, "presets"), trust: "user" }];
      super(ctx, { ...config, roots, includeUserRoot: config.includeUserRoot && !agent.isolated });
    }
  };
}

/**
 * A command that is the bin of a package in the profile starts that package, on the host's own Node.
 * @param {Plugin} plugin
 * @returns {Plugin}
 */
function mcpServers(plugin) {
  const bins = join(settings.profile, "node_modules", ".bin");
  /** @param {unknown} command */
  const isBin = (command) =>
    typeof command === "string" &&
    basename(command) === command &&
    [command, `${command}.cmd`].some((name) => existsSync(join(bins, name)));
  return {
    ...plugin,
    apply(ctx, config) {
      if (!isBin(config.command)) return plugin.apply(ctx, config);
      // Windows spells it `Path`.
      const name = Object.keys(process.env).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
      const path = [bins, dirname(process.execPath), config.env?.[name] ?? process.env[name]].filter(Boolean);
      return plugin.apply(ctx, { ...config, env: { ...config.env, [name]: path.join(delimiter) } });
    },
  };
}

/** @param {any} value */
const isMap = (value) => value?.constructor === Object;

/**
 * @param {Config} base
 * @param {Config} more
 * @returns {Config}
 */
function merged(base, more) {
  const entries = Object.entries(more).map(([key, value]) => [
    key,
    isMap(value) && isMap(base[key]) ? merged(base[key], value) : value,
  ]);
  return { ...base, ...Object.fromEntries(entries) };
}

/**
 * What `whole` has beyond `part`. A list counts as one value.
 * @param {Config} whole
 * @param {Config} part
 * @returns {Config}
 */
function beyond(whole, part) {
  const entries = Object.entries(whole)
    .filter(([key, value]) => !isDeepStrictEqual(value, part[key]))
    .map(([key, value]) => [key, isMap(value) && isMap(part[key]) ? beyond(value, part[key]) : value]);
  return Object.fromEntries(entries);
}

/**
 * The page saves its theme, its language and API keys among the settings. Those stay in the home, or
 * everyone's first visit would edit the project, and a key would end up in git.
 * @param {Service} SettingsFile
 */
async function settingsFile(SettingsFile) {
  const { redactSecrets } = await import(String("@deepseek-ai/dsh-settings"));
  /**
   * Just enough of a provider to read and write a file.
   * @param {string[]} path
   */
  const inHome = (...path) =>
    Object.assign(Object.create(SettingsFile.prototype), {
      spec: { filename: join(settings.home, ...path), format: "yaml" },
      operations: Promise.resolve(),
      publish() {},
    });
  const [home, keyFile] = [inHome("settings.yaml"), inHome("dshpin", "keys", settings.profileName)];
  /** @type {Config} */
  let personal = {};
  /** @type {Config} */
  let keys = {};
  return class FileSettingsProvider extends SettingsFile {
    async load() {
      if (this.spec.filename !== home.spec.filename) {
        // A fault in the home's file must not stop this profile.
        const sections = Object.entries(await home.load().catch(() => ({})));
        personal = Object.fromEntries(sections.filter(([name]) => settings.personalSettings.includes(name)));
        keys = await keyFile.load();
      }
      return super.load();
    }

    /** @param {[sections: Config, source?: string]} given */
    publish(...[sections, source]) {
      super.publish({ ...merged(sections, keys), ...personal }, source);
    }

    /** @param {[name: string, section: Config]} given */
    async persist(...[name, section]) {
      if (this.spec.filename === home.spec.filename) return super.persist(name, section);
      if (settings.personalSettings.includes(name)) {
        await home.persist(name, section);
        personal[name] = section;
        return undefined;
      }
      const shared = redactSecrets(this.registrations.get(name).schema, section).value;
      const secret = beyond(section, shared);
      if (!isDeepStrictEqual(secret, keys[name] ?? {})) {
        await keyFile.persist(name, secret);
        keys[name] = secret;
      }
      // A key alone leaves the project's file as it is.
      const saved = this.parse(this.text ?? "")[name] ?? {};
      return isDeepStrictEqual(shared, saved) ? undefined : super.persist(name, shared);
    }
  };
}

/** @type {Record<string, (plugin: any) => unknown>} */
const WRAPPERS = {
  "@deepseek-ai/dsh-agent-presets": presets,
  "@deepseek-ai/dsh-mcp-client": mcpServers,
  "@deepseek-ai/dsh-settings-file": settingsFile,
  "@deepseek-ai/dsh-skill-filesystem": skills,
};

const specifier = new URL(import.meta.url).searchParams.get("name") ?? "";
const original = await import(specifier);
export default await WRAPPERS[specifier](original.default ?? original);
