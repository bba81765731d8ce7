// Stands in for node:path in the host's packages that read the home.
// @ts-expect-error Node gives the module named exports, which its types do not declare.
export * from "node:path";
export { default } from "node:path";
export { joinAndMove as join } from "./agent.mjs";
