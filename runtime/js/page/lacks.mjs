// What each package's script asked of the page that only a browser has. A failure that follows may be
// for want of it.

/** @type {Map<string, string>} */
const lacks = new Map();
/** @type {Map<string, string>} The package of each script, by its URL. */
export const scriptOwners = new Map();

/** @param {string} reason it follows "it", as in "uses indexedDB" */
export function noteLack(reason) {
  const stack = new Error().stack ?? "";
  for (const [url, name] of scriptOwners) {
    if (stack.includes(url) && !lacks.has(name)) lacks.set(name, reason);
  }
}

/** @param {string} name */
export function lackOf(name) {
  return lacks.get(name);
}

/**
 * A stand-in for a part of the browser: it can be called, constructed and read, and does nothing.
 * @param {string} name
 * @returns {any}
 */
export function inert(name) {
  const use = () => (noteLack(`uses ${name}`), self);
  /** @type {Record<string | symbol, unknown>} */
  const fixed = {
    // oxlint-disable-next-line no-thenable -- `await` must not wait for it
    then: undefined,
    length: 0,
    [Symbol.toPrimitive]: () => "",
    [Symbol.iterator]: () => [].values(),
    [Symbol.hasInstance]: () => false,
  };
  /** @type {any} */
  const self = new Proxy(function () {}, {
    get: (target, key) => (key === "prototype" ? target.prototype : key in fixed ? fixed[key] : use()),
    set: () => true,
    apply: use,
    construct: (target, _, subclass) => (subclass === self ? use() : Reflect.construct(target, [], subclass)),
  });
  return self;
}

/**
 * Notes each read of a property that an object and all that inherit from it lack.
 * @template {object} Watched
 * @param {Watched} object one that inherits from nothing but Object
 * @returns {Watched}
 */
export function watchLacks(object) {
  /** @type {ProxyHandler<object>} */
  const handler = {
    get(base, key, receiver) {
      if (typeof key === "string" && !(key in base) && !/^(then|toJSON)$|^[_$]/.test(key)) noteLack(`uses ${key}`);
      return Reflect.get(base, key, receiver);
    },
  };
  return Object.setPrototypeOf(object, new Proxy({}, handler));
}
