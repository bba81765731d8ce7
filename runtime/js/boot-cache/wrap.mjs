// Turns one of the host's own ES modules into a function that returns its exports.
//
// A bundler would rename things, and the host reads the names and the text of its functions. Here only the
// import and export statements change, so stack traces also keep their files and lines.

/** @typedef {import("./source.mjs").Statement} Statement */

const quote = JSON.stringify;

/**
 * @param {import("./source.mjs").Source} source
 * @param {(specifier: string) => string} target The id that an import leads to.
 * @returns {string | undefined} Nothing for a form of export that is left to Node.
 */
export function wrap({ text, statements }, target) {
  let links = "";
  let body = text;
  const exports = ["__proto__:null"];

  /** @type {(start: number, end: number) => void} */
  const blank = (start, end) => {
    body = `${body.slice(0, start)};${body.slice(start + 1, end).replaceAll(/./g, " ")}${body.slice(end)}`;
  };
  /** @type {(specifier: string, bindings: Binding[]) => void} */
  const link = (specifier, bindings) => {
    const declarations = bindings.map(({ local }) => `let ${local};`).join("");
    const assignments = bindings.map(({ local, member }) => `${local}=$link${member};`).join("");
    links += `${declarations}$link(${quote(target(specifier))},$link=>{${assignments}});`;
  };

  for (const statement of statements) {
    if (statement.type === "ImportDeclaration") {
      link(statement.source.value, statement.specifiers.map(binding));
      blank(statement.start, statement.end);
    } else if (statement.type === "ExportNamedDeclaration" && statement.declaration) {
      const { declaration } = statement;
      for (const { id } of "declarations" in declaration ? declaration.declarations : [declaration]) {
        if (id?.type !== "Identifier") return undefined;
        exports.push(id.name);
      }
      blank(statement.start, declaration.start);
    } else if (statement.type === "ExportNamedDeclaration") {
      const other = `$link${statement.start}`;
      if (statement.source) link(statement.source.value, [{ local: other, member: "" }]);
      for (const { local, exported } of statement.specifiers) {
        const value = statement.source ? `${other}[${quote(nameOf(local))}]` : nameOf(local);
        exports.push(`${quote(nameOf(exported))}:${value}`);
      }
      blank(statement.start, statement.end);
    } else if (statement.type.startsWith("Export")) {
      return undefined;
    }
  }
  return `(function($mport,$link){"use strict";${links}${body}\n;return{${exports.join()}}})`;
}

/** @typedef {{local: string, member: string}} Binding A name, and how to get it from the other module's exports. */

/**
 * @param {Extract<Statement, {type: "ImportDeclaration"}>["specifiers"][number]} specifier
 * @returns {Binding}
 */
function binding(specifier) {
  const local = specifier.local.name;
  if (specifier.type === "ImportSpecifier") return { local, member: `[${quote(nameOf(specifier.imported))}]` };
  return { local, member: specifier.type === "ImportDefaultSpecifier" ? ".default" : "" };
}

/** @param {{type: "Identifier", name: string} | {type: "Literal", value: string}} node */
function nameOf(node) {
  return node.type === "Identifier" ? node.name : node.value;
}
