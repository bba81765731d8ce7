// Stands in for the host's plugin that the URL names, and points it at the profile.
import { existsSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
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

/**
 * The page saves its theme and language among the settings. Those stay in the home, or everyone's
 * first visit would edit the project.
 * @param {Service} SettingsFile
 */
function settingsFile(SettingsFile) {
  // Just enough of a provider to read and write the home's file.
  const home = Object.assign(Object.create(SettingsFile.prototype), {
    spec: { filename: join(settings.home, "settings.yaml"), format: "yaml" },
    operations: Promise.resolve(),
    publish() {},
  });
  /** @type {Config} */
  let personal = {};
  return class FileSettingsProvider extends SettingsFile {
    async load() {
      if (this.spec.filename !== home.spec.filename) {
        // A fault in the home's file must not stop this profile.
        const sections = Object.entries(await home.load().catch(() => ({})));
        personal = Object.fromEntries(sections.filter(([name]) => settings.personalSettings.includes(name)));
      }
      return super.load();
    }

    /** @param {[sections: Config, source?: string]} given */
    publish(...[sections, source]) {
      super.publish({ ...sections, ...personal }, source);
    }

    /** @param {[name: string, section: Config]} given */
    async persist(...[name, section]) {
      const isPersonal = this.spec.filename !== home.spec.filename && settings.personalSettings.includes(name);
      if (!isPersonal) return super.persist(name, section);
      await home.persist(name, section);
      personal[name] = section;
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
export default WRAPPERS[specifier](original.default ?? original);
