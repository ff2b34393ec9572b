// Badges and notices. Each has a word and a shape as well as a colour.

import { h, prose } from "../core/dom.js";
import { words } from "../core/format.js";
import { icon } from "./icons.js";

const ICONS = {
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
  good: ["passed", "succeeded", "committed", "verified"],
  bad: ["failed"],
  warning: ["incomplete"],
  active: ["running", "busy", "starting", "compiling"],
  waiting: ["queued", "idle"],
  stopped: ["cancelled", "stopped"],
  proof: ["impossible"],
};

export function toneOf(state) {
  return Object.keys(TONES).find((tone) => TONES[tone].includes(state)) ?? "info";
}

export function badge(state, label = words(state)) {
  const tone = toneOf(state);
  return h(`span.badge.${tone}`, icon(ICONS[tone]), label);
}

export function notice(tone, headline, ...details) {
  const paragraphs = details.filter(Boolean).map((detail) => h("p", prose(detail)));
  return h(
    `div.notice.${tone}`,
    h("span.emblem", icon(ICONS[tone])),
    h("div", h("strong", prose(headline)), paragraphs),
  );
}

/** What a job found: passed, failed or incomplete. */
export function outcomeNotice(verdict, ...details) {
  return notice(toneOf(verdict), words(verdict), ...details);
}

/** Why a page does not offer its form. */
export function roleNotice(role) {
  return notice("info", "This token cannot do that", `It needs at least the role \`${role}\`.`);
}

/** What a validator said about one answer. */
export function verdictNotice({ valid, code, message, first_illegal, refutes }) {
  const headline = valid ? "Accepted" : `Rejected: ${words(code).toLowerCase()}`;
  if (refutes) return notice("warning", "Accepted, and the puzzle is at fault", message);
  if (code === "unproven") return notice("warning", "Unproven", message);
  return notice(valid ? "good" : "bad", headline, message, first_illegal?.message);
}
