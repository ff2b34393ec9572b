// Talk to the API. Reads wait out an outage; writes fail at once, so that none happens twice.

import { ROOT } from "./address.js";
import { sleep } from "./polling.js";

const RETRY_MS = 1000;
const OVERDUE_MS = 5000;
const GIVE_UP_MS = 60_000;
const UNAVAILABLE = [502, 503, 504];
const SILENCE = "The server does not answer.";

/** Announces `down` (its detail has the `reason`, and `since` when), `up` and `unauthorized`. */
export const server = new EventTarget();

/** Kept for as long as the tab lives. Servers under other paths of this site have their own. */
export const token = {
  get: () => sessionStorage.getItem(`token${ROOT}`),
  set: (value) => sessionStorage.setItem(`token${ROOT}`, value),
  forget: () => sessionStorage.removeItem(`token${ROOT}`),
};

const stalledReads = new Set();
let freshAt = new Date();

/** A refusal by the server, as its problem document words it. */
class Problem extends Error {
  constructor({ detail, code, field }) {
    super(detail);
    Object.assign(this, { code, field });
  }
}

class Outage extends Error {}

/** GET, or with a `body` one of the POSTs that change nothing. Only `signal` ends the waiting. */
export async function read(path, signal, body) {
  return JSON.parse(await readText(path, signal, body));
}

export async function readText(path, signal, body) {
  const ticket = Symbol(path);
  const stall = (reason) => {
    stalledReads.add(ticket);
    server.dispatchEvent(new CustomEvent("down", { detail: { reason, since: freshAt } }));
  };
  try {
    for (;;) {
      // A frozen server accepts a request and never answers. A POST may have reason to be slow.
      const overdue = body ? null : setTimeout(stall, OVERDUE_MS, SILENCE);
      try {
        const options = body ? { method: "POST", body } : { patience: GIVE_UP_MS };
        const reply = await request(path, { ...options, signal });
        if (!stalledReads.size) freshAt = new Date();
        return await reply.text();
      } catch (error) {
        if (!(error instanceof Outage)) throw error;
        stall(error.message);
      } finally {
        clearTimeout(overdue);
      }
      await sleep(RETRY_MS, signal);
    }
  } finally {
    if (stalledReads.delete(ticket) && !stalledReads.size) server.dispatchEvent(new Event("up"));
  }
}

/** POST a file or JSON. */
export async function write(path, body) {
  const reply = await request(path, { method: "POST", body });
  return JSON.parse(await reply.text());
}

export async function remove(path) {
  await request(path, { method: "DELETE" });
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

/** Find out whether the server takes a token, before it is kept. */
export async function verifyToken(bearer) {
  await request("/v1/me", { bearer });
}

/** Resolves to the reply's body as a Blob, so that one cut short counts as an outage too. */
async function request(path, { method, body, signal, patience, bearer = token.get() } = {}) {
  const headers = bearer ? { Authorization: `Bearer ${bearer}` } : {};
  if (body instanceof Blob) {
    headers["Content-Type"] = "application/octet-stream";
  } else if (body) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }

  let response, content;
  try {
    const limits = [signal, patience && AbortSignal.timeout(patience)].filter(Boolean);
    response = await fetch(ROOT + path, { method, headers, body, signal: AbortSignal.any(limits) });
    content = await response.blob();
  } catch {
    signal?.throwIfAborted();
    throw new Outage(SILENCE);
  }
  if (response.ok) return content;

  // A proxy's error page is no problem document.
  const problem = content.type.startsWith("application/problem+json")
    ? JSON.parse(await content.text())
    : { detail: `The server answered with status ${response.status}.` };
  if (UNAVAILABLE.includes(response.status)) throw new Outage(problem.detail);
  if (problem.code === "unauthorized" && bearer === token.get()) {
    server.dispatchEvent(new Event("unauthorized"));
  }
  throw new Problem(problem);
}
