// The one loop that keeps the page current. It rests while nobody is looking.

import { NO_ANSWER } from "./api.js";

const FIRST_PAUSE_MS = 125; // most jobs are short, so a new one is looked at soon
const BUSY_PAUSE_MS = 1000;
const IDLE_PAUSE_MS = 4000;
const OVERDUE_MS = 5000;

/** Announces `stale`, whose detail has the `reason` and `since` when, and `fresh` after that. */
export const freshness = new EventTarget();

const watchers = new Set();
let revision = 0;
let pause = FIRST_PAUSE_MS;
let wake = () => {};
let freshAt = new Date();
let isStale = false;

/**
 * Run `refresh` now, and again in each round until `signal` aborts. It resolves to whether work is
 * under way, which sets the pace. Its argument changes whenever the visitor has done something.
 * Only an error of the first run reaches the caller.
 */
export async function keepFresh(signal, refresh) {
  const isBusy = await refresh(revision);
  freshAt = new Date();
  repeat(signal, refresh, isBusy);
}

/** The same, but the first run waits for the next round. */
export function repeat(signal, refresh, isBusy) {
  if (signal.aborted) return;
  const watcher = { signal, refresh, isBusy };
  watchers.add(watcher);
  signal.addEventListener("abort", () => watchers.delete(watcher));
  pause = FIRST_PAUSE_MS;
  wake();
}

/** Something has changed, so the next round begins at once. */
export function refreshNow() {
  revision += 1;
  pause = FIRST_PAUSE_MS;
  wake();
}

/** A frozen server accepts a request and never answers it. The next round ends the warning. */
export function warnIfOverdue(work) {
  const overdue = setTimeout(announce, OVERDUE_MS, NO_ANSWER);
  return work.finally(() => clearTimeout(overdue));
}

async function loop() {
  for (let seen = revision; ;) {
    if (seen === revision && !(await rest())) continue;
    seen = revision;
    if (!document.hidden) await round();
  }
}

/** Resolves to false if it was woken early, for the loop to decide again what to do. */
function rest() {
  const isBusy = isStale || [...watchers].some((watcher) => watcher.isBusy);
  return new Promise((resolve) => {
    setTimeout(resolve, isBusy ? pause : IDLE_PAUSE_MS, true);
    wake = () => resolve(false);
  });
}

async function round() {
  pause = Math.min(2 * pause, BUSY_PAUSE_MS);
  const errors = await warnIfOverdue(Promise.all([...watchers].map(run)));
  announce(errors.find(Boolean)?.message);
}

async function run(watcher) {
  try {
    watcher.isBusy = await watcher.refresh(revision);
  } catch (error) {
    if (!watcher.signal.aborted) return error;
  }
}

function announce(reason) {
  if (reason) {
    freshness.dispatchEvent(new CustomEvent("stale", { detail: { reason, since: freshAt } }));
  } else {
    freshAt = new Date();
    if (isStale) freshness.dispatchEvent(new Event("fresh"));
  }
  isStale = Boolean(reason);
}

document.addEventListener("visibilitychange", refreshNow);
loop();
