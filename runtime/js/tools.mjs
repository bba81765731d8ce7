// The tool registry of a running tree.

/**
 * @typedef {import("./rows.mjs").Context} Context
 * @typedef {{name: string, arguments: unknown}} ToolCall
 * @typedef {{isError: boolean, value?: unknown, content: {type: string, text?: string}[]}} Outcome
 * @typedef {{schemas(): {name: string}[], execute(call: object): Promise<Outcome>}} Registry
 */

/** @param {Context | undefined} ctx */
function registry(ctx) {
  return /** @type {Registry | undefined} */ (ctx?.get("tools"));
}

/** @param {Context | undefined} ctx */
export function toolNames(ctx) {
  return (registry(ctx)?.schemas() ?? []).map((tool) => tool.name).toSorted();
}

/**
 * @param {Context | undefined} ctx
 * @param {ToolCall} call
 */
export async function callTool(ctx, call) {
  try {
    const tools = registry(ctx);
    if (!tools) throw new Error("no row provides the tools service");
    const { signal } = new AbortController();
    const { isError, value = null, content } = await tools.execute({ ...call, callId: crypto.randomUUID(), signal });
    return { isError, value, text: content.map((block) => block.text ?? `[${block.type}]`).join("\n") };
  } catch (error) {
    return { isError: true, value: null, text: String(error) };
  }
}
