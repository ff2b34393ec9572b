// Icons, badges, notices and the toast. A state has a word and a shape as well as a colour.

import { h, replace, svg } from "../core/dom.js";
import * as format from "../core/format.js";
import { explain } from "../core/wording.js";

const TOAST_MS = 12_000;

/** Line drawings on a 16×16 grid. */
const ICON_PATHS = {
  tick: "m3.5 8.5 3 3 6-7",
  cross: "m4 4 8 8m0-8-8 8",
  warning: "M8 3v6m0 3.5v.1",
  info: "M8 13V7m0-3.5v.1",
  clock: "M8 2a6 6 0 1 0 .01 0M8 5v3l2 1.5",
  spinner: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  barred: "M8 2a6 6 0 1 0 .01 0M4 12l8-8",
  download: "M8 2v8m-3.5-3.5L8 10l3.5-3.5M3 13.5h10",
  copy: "M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  play: "M5 3v10l8-5z",
  pause: "M5.5 3.5v9m5-9v9",
  back: "M10 3.5 5.5 8l4.5 4.5",
  forward: "M6 3.5 10.5 8 6 12.5",
  first: "M12 3.5 7.5 8l4.5 4.5m-8-9v9",
  last: "M4 3.5 8.5 8 4 12.5m8-9v9",
};

const TONE_ICONS = {
  good: "tick",
  bad: "cross",
  warning: "warning",
  info: "info",
  active: "spinner",
  waiting: "clock",
  stopped: "barred",
  proof: "barred",
};

const TONES = {
  good: ["passed", "committed", "verified", "delivered"],
  bad: ["failed"],
  warning: ["incomplete", "asserted"],
  active: ["running", "busy", "starting", "compiling"],
  waiting: ["queued", "idle", "pending"],
  stopped: ["cancelled", "stopped"],
  proof: ["impossible"],
};

/** What stands behind a claim that an instance has no answer. */
export const PROOFS = {
  certificate: "Proved by a certificate, which the puzzle’s own check accepted",
  search: "Proved by a complete search, which found no answer",
  asserted: "Only asserted by the puzzle’s solver. Nothing has proved it",
};

/** An icon repeats what a label says, so screen readers skip it. */
export function icon(name) {
  const attributes = { class: `icon ${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: ICON_PATHS[name] }));
}

export function iconButton(name, label, onclick) {
  return h("button.icon-button", { "aria-label": label, title: label, onclick }, icon(name));
}

export function badge(state, label = format.words(state)) {
  const tone = toneOf(state);
  return h(`span.badge.${tone}`, icon(TONE_ICONS[tone]), label);
}

export function notice(tone, headline, ...details) {
  const paragraphs = details.filter(Boolean).map((detail) => h("p", explain(detail)));
  return h(
    `div.notice.${tone}`,
    h("span.emblem", icon(TONE_ICONS[tone])),
    h("div", h("strong", explain(headline)), paragraphs),
  );
}

/** The verdict of a job or a report. Every page words it here, so none can leave out a sample. */
function outcomeLabel({ verdict, sampled }) {
  if (verdict === "passed" && sampled) return "Passed on a sample";
  return verdict === "failed" ? "Found failures" : format.words(verdict);
}

export const outcomeBadge = (outcome) => badge(outcome.verdict, outcomeLabel(outcome));

/** `state` is the job's. Until it has ended, only a failure is final. */
export function outcomeNotice({ state, ...outcome }, ...details) {
  const isUndecided = ["queued", "running"].includes(state) && outcome.verdict !== "failed";
  if (isUndecided) return notice("active", "No verdict yet", ...details);
  return notice(toneOf(outcome.verdict), outcomeLabel(outcome), ...details);
}

/** Why a page does not offer its form. */
export function roleNotice(role) {
  const signIn = h("a", { href: "/sign-in" }, "Sign in as someone who has it");
  return notice("info", "You are not allowed to do that", `It needs the role “${role}”.`, signIn);
}

const toastRegion = document.getElementById("toast");
let toastTimer;

/** Report the error of a button. It goes with the next action or page, or after a while. */
export function toast(message) {
  const dismiss = h("button.small", { onclick: dismissToast }, "Close");
  dismissToast();
  replace(toastRegion, h("p", explain(message)), dismiss);
  toastTimer = setTimeout(dismissToast, TOAST_MS);
}

export function dismissToast() {
  clearTimeout(toastTimer);
  replace(toastRegion);
}

function toneOf(state) {
  return Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "info";
}
