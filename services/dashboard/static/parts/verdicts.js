// The verdict on one answer, the answer as text, and a report's lists of failures.

import { save } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { explain } from "../core/wording.js";
import { copyButton, downloadButton } from "./forms.js";
import { card, progressBar, table, textCard } from "./layout.js";
import { icon, notice, PROOFS } from "./status.js";

const SHOWN_NUMBERS = 5000;
const SHOWN_CHARACTERS = 50_000;

/** What the validator said about one answer. */
export function verdictNotice(verdict) {
  const { valid, code, first_illegal, refutes, proof } = verdict;
  const details = [verdict.message, first_illegal?.message];
  if (refutes) return notice("warning", "Accepted, and the puzzle is at fault", ...details);
  if (code === "unproven") return notice("warning", "Unproven", ...details);
  if (!valid) return notice("bad", `Rejected: ${format.words(code).toLowerCase()}`, ...details);
  if (proof === "asserted") return notice("warning", "Accepted, without a proof", ...details);
  return notice("good", "Accepted", ...details, proof && `${PROOFS[proof]}.`);
}

/** Text is shown as it is. Numbers are written as the contest writes them, which Check reads. */
export function answerCard(title, answer, filename) {
  const isText = typeof answer === "string";
  const [limit, unit] = isText ? [SHOWN_CHARACTERS, "characters"] : [SHOWN_NUMBERS, "numbers"];
  const write = (part, end) => (isText ? part : `{${part.join(", ")}${end}`);
  const whole = () => write(answer, " }");
  const isCut = answer.length > limit;
  const note = `The first ${format.number(limit)} of ${format.number(answer.length)} ${unit}`;
  const saveIt = async () => save(new Blob([whole(), "\n"]), `${filename}.txt`);
  const buttons = [copyButton(whole), downloadButton("button.small", "Download", saveIt)];
  if (answer === "") return card(title, h("p.empty", "The answer is the empty text."));
  return card(
    [title, h("div.actions", buttons)],
    h(
      isText ? "pre.output.rows" : "pre.answer",
      { tabindex: 0 },
      isCut ? write(answer.slice(0, limit), ", …") : whole(),
    ),
    isCut && h("small", `${note}. Copy and Download give them all.`),
  );
}

/** `hrefOf` gives the address of a failure's own page. */
export function failureColumns(puzzle, hrefOf) {
  const caseOf = ({ params }) => (params ? puzzle.describe(params) : "No instance");
  return {
    Instance: (failure) => h("a.watch", { href: hrefOf(failure) }, icon("play"), caseOf(failure)),
    Reason: ({ code }) => format.words(code),
    Message: ({ message }) => explain(message),
  };
}

/** Damaged results have nothing to replay, and a list of their own. */
export function failuresCard(puzzle, { job, failures }, total) {
  const hrefOf = (failure) => `/jobs/${job}/failures/${failures.indexOf(failure)}`;
  const listed = failures.filter(({ code }) => code !== "damaged");
  return listCard("Smallest failures", listed, total, failureColumns(puzzle, hrefOf));
}

/** What a judged solution or its compiler printed, and how to run that case again. */
export function programOutput({ input, output, reproduce }) {
  const texts = { Input: input, Output: output, "To reproduce it": reproduce };
  return Object.entries(texts).map(([title, text]) => textCard(title, text));
}

export function reasonsCard({ reasons, rejected }) {
  const totals = Object.entries(reasons);
  return listCard("By reason", totals, totals.length, {
    Reason: ([code]) => format.words(code),
    Share: ([, times]) => progressBar(times / rejected, "Share of the rejections"),
    "#Rejected": ([, times]) => format.number(times),
  });
}

/** Reports list only a few of what they count. */
export function listCard(title, listed, total, columns) {
  const share = total > listed.length && `${listed.length} of ${format.number(total)}`;
  return listed.length > 0 && card([title, h("span.muted", share)], table(listed, columns));
}

/** A valid answer can show that the puzzle's own result is wrong. */
export function refutedNotice(puzzle, { refuted }) {
  const listed = refuted.map((params) => puzzle.describe(params)).join("; ");
  const claim = puzzle.objective
    ? "Its own result is beaten on these instances, where a better answer was seen"
    : "It calls these instances impossible, but a valid answer was seen";
  return refuted.length > 0 && notice("bad", "The puzzle is at fault", `${claim}: ${listed}.`);
}

/** The figures for claims of impossibility that nothing has proved, if a report has any. */
export function unprovedFigures({ asserted, unproven }) {
  return [
    asserted > 0 && ["Asserted", format.number(asserted), "called impossible, on trust"],
    unproven > 0 && ["Unproven", format.number(unproven), "called impossible, with no proof"],
  ];
}

/** Which instances a job set out to cover, and whether those are all or only a sample. */
export function scopeNote({ scope }) {
  return scope && [h("b", "Range: "), explain(scope)];
}

/** What "optimal" means in a report on a puzzle with an objective. */
export function objectiveNote({ objective }) {
  const best = objective === "min" ? "low" : "high";
  return objective && `An answer counts as optimal if it scores as ${best} as the puzzle’s own.`;
}
