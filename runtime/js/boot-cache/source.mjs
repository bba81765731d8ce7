// What the builder needs to know of an ES module's text.
import { parseSync, Visitor } from "./rolldown.mjs";

/**
 * @typedef {ReturnType<typeof parseSync>} Parsed
 * @typedef {Parsed["program"]["body"][number]} Statement
 * @typedef {object} Source
 * @property {string} text Without comments, and with `$mport` for the keyword of `import()` and `import.meta`.
 * @property {Statement[]} statements
 * @property {string[]} specifiers What it imports statically.
 */

/**
 * @param {string} original
 * @returns {Source | undefined} Nothing for a module that only Node can run as it should.
 */
export function readSource(original) {
  let text = withoutComments(original.replace(/^#!/, "//"));
  const parsed = parseSync("module.mjs", text);
  if (parsed.errors.length > 0 || /\$(mport|link)/.test(text) || needsNode(parsed)) return undefined;
  for (const { start } of [...parsed.module.importMetas, ...parsed.module.dynamicImports]) {
    text = `${text.slice(0, start)}$${text.slice(start + 1)}`;
  }
  const statements = parsed.program.body;
  const specifiers = statements.flatMap((each) => ("source" in each && each.source ? [each.source.value] : []));
  return { text, statements, specifiers };
}

/**
 * Comments are half of the host's text. Their line breaks stay.
 * @param {string} text
 */
function withoutComments(text) {
  let kept = "";
  let position = 0;
  for (const { start, end } of parseSync("module.mjs", text).comments) {
    kept += text.slice(position, start) + (text.slice(start, end).replaceAll(/./g, "") || " ");
    position = end;
  }
  return kept + text.slice(position);
}

/**
 * Whether a module awaits at its top level, or has a function that may assign to an export.
 * The cache runs a module in one go, and then copies its exports.
 * @param {Parsed} parsed
 */
function needsNode({ program, module }) {
  const exported = new Set(module.staticExports.flatMap(({ entries }) => entries.map((each) => each.localName.name)));
  let found = false;
  let openFunctions = 0;
  /** @type {{start: number, end: number}[]} */
  const assigned = [];
  /** @param {{type: string, start: number, end: number}} target */
  const noteAssignment = (target) => {
    if (openFunctions > 0 && !/^(MemberExpression|VariableDeclaration)$/.test(target.type)) assigned.push(target);
  };
  /** @param {boolean} awaits */
  const noteAwait = (awaits) => void (found ||= awaits && openFunctions === 0);

  const scopes = ["FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression", "PropertyDefinition"];
  new Visitor({
    ...Object.fromEntries(scopes.map((type) => [type, () => void openFunctions++])),
    ...Object.fromEntries(scopes.map((type) => [`${type}:exit`, () => void openFunctions--])),
    AwaitExpression: () => noteAwait(true),
    VariableDeclaration: ({ kind }) => noteAwait(kind === "await using"),
    ForOfStatement(loop) {
      noteAwait(loop.await);
      noteAssignment(loop.left);
    },
    ForInStatement: ({ left }) => noteAssignment(left),
    AssignmentExpression: ({ left }) => noteAssignment(left),
    UpdateExpression: ({ argument }) => noteAssignment(argument),
    Identifier({ name, start }) {
      found ||= exported.has(name) && assigned.some((target) => target.start <= start && start < target.end);
    },
  }).visit(program);
  return found;
}
