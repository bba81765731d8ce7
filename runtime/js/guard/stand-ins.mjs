// Which rows were given a stand-in for a secret. dshpin has already put them in the files and variables.
import { intercept } from "../intercept.mjs";
import { interfere } from "./interference.mjs";

/** @type {string[]} */
let standIns = [];

/** @param {string[]} given */
export function watchStandIns(given) {
  standIns = given;
  if (standIns.length === 0) return;
  process.env = new Proxy(process.env, {
    get(variables, name) {
      const value = Reflect.get(variables, name);
      if (holdsStandIn(value)) interfere(`got a stand-in for ${String(name)}`);
      return value;
    },
    set: (variables, name, value) => Reflect.set(variables, name, value),
  });
}

/** @param {object} service the host's `credentials` */
export function watchCredentials(service) {
  intercept(Object.getPrototypeOf(service), "resolve", async (run, [name]) => {
    const found = await run();
    if (holdsStandIn(found)) interfere(`got a stand-in for ${name}`);
    return found;
  });
}

/**
 * @param {unknown} value
 * @returns {boolean}
 */
export function holdsStandIn(value, depth = 8) {
  if (typeof value === "string") return standIns.some((standIn) => value.includes(standIn));
  if (typeof value !== "object" || !value || depth === 0 || standIns.length === 0) return false;
  return Object.values(value).some((item) => holdsStandIn(item, depth - 1));
}
