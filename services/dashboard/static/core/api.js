// Requests to the API, and JSON in which no integer is rounded.

import { ROOT } from "./address.js";
import { parseInteger } from "./format.js";

const READ_TIMEOUT_MS = 60_000;
const UNAVAILABLE = [502, 503, 504];
/** A long integer passes through `JSON` as a string that begins with this, which no text does. */
const MARK = `integer-${crypto.getRandomValues(new Uint32Array(4)).join("-")}:`;
const ESCAPE_QUOTE_OR_LONG_INTEGER = /\\.|"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g;

export const NO_ANSWER = "The server does not answer.";

/** Announces `unauthorized`, with the reason as its detail, when the token stops working. */
export const server = new EventTarget();

/** Kept for as long as the tab lives. Servers under other paths of this site have their own. */
export const token = {
  get: () => sessionStorage.getItem(`token${ROOT}`),
  set: (value) => sessionStorage.setItem(`token${ROOT}`, value),
  forget: () => sessionStorage.removeItem(`token${ROOT}`),
};

/** A refusal. `field` names the value at fault, if there is one. */
export class Problem extends Error {
  constructor({ detail, code, field }) {
    super(detail);
    Object.assign(this, { code, field });
  }
}

/** The server cannot be reached just now, so asking again may help. */
export class Outage extends Error {}

export async function read(path, signal) {
  return parseJson(await readText(path, signal));
}

export async function readText(path, signal) {
  return (await request(path, { signal, timeout: READ_TIMEOUT_MS })).text();
}

/** `body` is a file, or data to send as JSON. */
export async function post(path, body, options) {
  const text = await (await request(path, { ...options, method: "POST", body })).text();
  return text ? parseJson(text) : null;
}

export async function remove(path) {
  await request(path, { method: "DELETE" });
}

/** Who the server takes the holder of a token to be, before that token is kept. */
export async function holderOf(bearer) {
  return parseJson(await (await request("/v1/me", { bearer })).text());
}

const idempotencyKeys = new Map();

/**
 * Make a job for each `[path, body]`. Until all have been made, a repeated request repeats its
 * idempotency key, so that trying again after a lost reply makes no second job.
 */
export async function createJobs(requests) {
  const jobs = [];
  let firstError;
  for (const [path, body] of requests) {
    const identity = toJson([path, body instanceof File ? [body.size, body.lastModified] : body]);
    const key =
      idempotencyKeys.get(identity) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
    idempotencyKeys.set(identity, key);
    try {
      jobs.push(await post(path, body, { headers: { "Idempotency-Key": key } }));
    } catch (error) {
      firstError ??= error;
    }
  }
  if (firstError) throw firstError;
  forgetIdempotencyKeys();
  return jobs;
}

export function forgetIdempotencyKeys() {
  idempotencyKeys.clear();
}

/** A plain link could not carry the token. */
export async function download(path, filename) {
  save(await request(path), filename);
}

export function save(blob, filename) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** An integer becomes a BigInt if a Number cannot hold it. */
export function parseJson(text) {
  // A reviver is slow on an answer of millions of numbers, and only 16 digits or more need one.
  if (!/(?<![\d.])\d{16}/.test(text)) return JSON.parse(text);
  let isInString = false;
  const marked = text.replace(ESCAPE_QUOTE_OR_LONG_INTEGER, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' ? token : `"${MARK}${token}"`;
  });
  const isMarked = (value) => typeof value === "string" && value.startsWith(MARK);
  return JSON.parse(marked, (_, value) =>
    isMarked(value) ? parseInteger(value.slice(MARK.length)) : value,
  );
}

export function toJson(data, indent) {
  const mark = (_, value) => (typeof value === "bigint" ? MARK + value : value);
  return JSON.stringify(data, mark, indent).replace(RegExp(`"${MARK}(-?\\d+)"`, "g"), "$1");
}

/** Resolves to the whole body as a Blob, so that a reply that is cut short is an outage too. */
async function request(
  path,
  { method, body, signal, timeout, bearer = token.get(), ...more } = {},
) {
  const headers = { ...more.headers, ...(bearer && { Authorization: `Bearer ${bearer}` }) };
  if (body instanceof Blob) {
    headers["Content-Type"] = "application/octet-stream";
  } else if (body) {
    headers["Content-Type"] = "application/json";
    body = toJson(body);
  }

  let response, content;
  try {
    const limits = [signal, timeout && AbortSignal.timeout(timeout)].filter(Boolean);
    response = await fetch(ROOT + path, { method, headers, body, signal: AbortSignal.any(limits) });
    content = await response.blob();
  } catch {
    signal?.throwIfAborted();
    throw new Outage(NO_ANSWER);
  }
  if (response.ok) return content;

  // A proxy's error page is not a problem document.
  const problem = content.type.startsWith("application/problem+json")
    ? JSON.parse(await content.text())
    : { detail: `The server answered with status ${response.status}.` };
  if (UNAVAILABLE.includes(response.status)) throw new Outage(problem.detail);
  if (response.status === 401 && bearer && bearer === token.get()) {
    server.dispatchEvent(new CustomEvent("unauthorized", { detail: problem.detail }));
  }
  throw new Problem(problem);
}
