// A report's failures, each linked to its replay.

import { h, prose } from "../core/dom.js";
import * as format from "../core/format.js";
import { icon } from "./icons.js";
import { card, progressBar, table, textCard } from "./layout.js";
import { notice } from "./status.js";

const caseOf = ({ params }) => (params ? format.instance(params) : "No instance");

/** `hrefOf` gives the address of a failure's replay. */
export function failureColumns(hrefOf) {
  return {
    Replay: (failure) => h("a.watch", { href: hrefOf(failure) }, icon("play"), caseOf(failure)),
    Reason: ({ code }) => format.words(code),
    Message: ({ message }) => prose(message),
  };
}

/** Damaged results have nothing to replay, and a list of their own. */
export function failuresCard(job, failures, total) {
  const hrefOf = (failure) => `/jobs/${job.id}/failures/${failures.indexOf(failure)}`;
  const listed = failures.filter(({ code }) => code !== "damaged");
  return listCard("Smallest failures", listed, total, failureColumns(hrefOf));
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

/** A valid answer to an instance that the puzzle calls impossible is a fault of the puzzle. */
export function refutedNotice({ refuted }) {
  const listed = refuted.map(format.instance).join("; ");
  const reason = `It calls these instances impossible, but a valid answer was seen: ${listed}.`;
  return refuted.length > 0 && notice("bad", "The puzzle is at fault", reason);
}
