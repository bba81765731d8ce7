// The tool registry of a running tree.

/**
 * @typedef {import("./rows.mjs").Context} Context
 * @typedef {{name: string, arguments: unknown}} ToolCall
 * @typedef {{isError: boolean, value?: unknown, content: {type: string, text?: string}[]}} Outcome
 * @typedef {object} Registry
 * @property {() => Iterable<{name: string}>} [schemas]
 * @property {() => Iterable<{name: string}>} [getAll] what later hosts call `schemas`
 * @property {(call: object) => Promise<Outcome | {results: {result: Outcome}[]}>} execute
 */

/** @param {Context | undefined} ctx */
function registry(ctx) {
  return /** @type {Registry | undefined} */ (ctx?.get("tools"));
}

/** @param {Context | undefined} ctx */
export function toolNames(ctx) {
  const tools = registry(ctx);
  return Array.from(tools?.getAll?.() ?? tools?.schemas?.() ?? [], (tool) => tool.name).toSorted();
}

/**
 * @param {Context | undefined} ctx
 * @param {ToolCall} call
 */
export async function callTool(ctx, call) {
  try {
    const tools = registry(ctx);
    if (!tools) throw new Error("no row provides the tools service");
    const [id, { signal }] = [crypto.randomUUID(), new AbortController()];
    // Earlier hosts read one call, and later ones a list. The method's name is the same, so it gets both.
    const calls = [{ type: "tool-call", id, name: call.name, arguments: JSON.stringify(call.arguments) }];
    const answer = await tools.execute({ ...call, callId: id, calls, signal });
    const { isError, value = null, content } = "results" in answer ? answer.results[0].result : answer;
    return { isError, value, text: content.map((block) => block.text ?? `[${block.type}]`).join("\n") };
  } catch (error) {
    return { isError: true, value: null, text: String(error) };
  }
}
