// The row on whose behalf code runs, followed through its promises, timers and callbacks.
import { AsyncLocalStorage } from "node:async_hooks";

/** @type {AsyncLocalStorage<import("./rows.mjs").Entry | undefined>} */
export const runningRow = new AsyncLocalStorage();
