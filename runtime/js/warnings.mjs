// What is wrong with a row that starts all the same.
import { isHeldUp } from "./guard/interference.mjs";

/**
 * @typedef {import("./rows.mjs").Entry} Entry
 * @typedef {{type?: string, dict?: Record<string, Schema>, list?: Schema[], inner?: Schema, shape?: Record<string, Schema>}} Schema
 *   schemastery's, or zod's with `shape`
 * @typedef {{path: string, known: string[]}} UnknownKey
 */

const MCP_CLIENT = "@deepseek-ai/dsh-mcp-client";

/** @type {Map<Entry, string>} */
const mcpFailures = new Map();

/**
 * An MCP client whose server does not start only logs it, where no user looks.
 * @param {import("./rows.mjs").Context} ctx
 */
export function watchMcpServers(ctx) {
  ctx.logger.exporter({
    levels: { default: Infinity },
    export({ fiber, args }) {
      const entry = fiber?.deref()?.entry;
      const cause = /connection attempt failed: (?:Error: )?(.*)/s.exec(String(args[0]))?.[1];
      if (!cause || entry?.options.name !== MCP_CLIENT || mcpFailures.has(entry)) return;
      if (!isHeldUp(entry)) mcpFailures.set(entry, cause);
    },
  });
}

/** @param {Entry} entry */
export function warningsOf(entry) {
  const schema = entry.fiber?.runtime?.Config;
  return {
    unknownKeys: schema ? unknownKeys([schema], entry.options.config, "") : [],
    mcpFailure: mcpFailures.get(entry),
  };
}

/**
 * The keys of a config that none of the schemas names. Schemas let those pass, so a typo does nothing.
 * @param {Schema[]} schemas
 * @param {unknown} config
 * @param {string} prefix
 * @returns {UnknownKey[]}
 */
function unknownKeys(schemas, config, prefix) {
  if (typeof config !== "object" || !config || Array.isArray(config) || "__jsExpr" in config) return [];
  const options = schemas.flatMap(alternatives);
  const tables = options.map((schema) => schema.dict ?? schema.shape ?? {});
  const known = [...new Set(tables.flatMap(Object.keys))];
  if (known.length === 0 || options.some(({ type }) => type === "any" || type === "dict")) return [];
  return Object.entries(config).flatMap(([key, value]) => {
    if (!known.includes(key)) return [{ path: prefix + key, known }];
    return unknownKeys(
      tables.flatMap((table) => table[key] ?? []),
      value,
      `${prefix}${key}.`,
    );
  });
}

/**
 * @param {Schema} schema
 * @returns {Schema[]}
 */
function alternatives(schema) {
  if (schema.type === "transform" && schema.inner) return alternatives(schema.inner);
  return schema.type === "union" || schema.type === "intersect"
    ? (schema.list ?? [{ type: "any" }]).flatMap(alternatives)
    : [schema];
}
