// The page's `fetch`. The host answers requests to its own origin, and all others are left pending.
import { parentPort } from "node:worker_threads";
import { noteLack } from "./lacks.mjs";

/** @typedef {import("./check.mjs").PageResponse} PageResponse */

const WITHOUT_BODY = new Set([204, 205, 304]);

/** @type {Map<number, (response: PageResponse) => void>} */
const waiting = new Map();
/** @type {Map<string, string>} */
const cookies = new Map();
let requests = 0;

parentPort?.on("message", (response) => {
  waiting.get(response.id)?.(response);
  waiting.delete(response.id);
});

/**
 * @param {URL} page
 * @param {string | URL | Request} input
 * @param {RequestInit} [init]
 * @returns {Promise<Response>}
 */
export async function fetchFor(page, input, init) {
  const url = new URL(input instanceof Request ? input.url : input, page);
  if (url.origin !== page.origin) {
    noteLack(`connects to ${url.host || url.protocol}`);
    return new Promise(() => {});
  }
  const request = new Request(input instanceof Request ? input : url, init);
  const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
  const headers = {
    ...Object.fromEntries(request.headers),
    origin: page.origin,
    cookie: [...cookies.values()].join("; "),
  };
  const id = ++requests;
  /** @type {PageResponse} */
  const answer = await new Promise((resolve) => {
    waiting.set(id, resolve);
    parentPort?.postMessage({ id, url: url.href, method: request.method, headers, body }, []);
  });
  if (answer.error) throw new TypeError(answer.error);

  const response = new Response(WITHOUT_BODY.has(answer.status) ? null : answer.body, answer);
  for (const line of response.headers.getSetCookie()) cookies.set(line.split("=")[0], line.split(";")[0]);
  const redirect = response.headers.get("location");
  return redirect && answer.status >= 300 && answer.status < 400 ? fetchFor(page, new URL(redirect, url)) : response;
}
