// Standing between a method and its callers.

/**
 * Wraps a method, if there is one, and keeps its properties.
 * @param {object} object
 * @param {string} name
 * @param {(run: () => any, args: any[], self: any) => unknown} wrapper `run` calls the method with `args`
 */
export function intercept(object, name, wrapper) {
  const method = Reflect.get(object, name);
  if (typeof method !== "function") return;
  /** @type {ProxyHandler<Function>} */
  const handler = { apply: (_, self, args) => wrapper(() => Reflect.apply(method, self, args), args, self) };
  Reflect.set(object, name, new Proxy(method, handler));
}
