// Judgings, which run an uploaded solution. Whatever came from it is shown only as text.

import { picture } from "../board/picture.js";
import { read, readText } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { choosePuzzle } from "../core/puzzles.js";
import { owns } from "../core/session.js";
import { failuresCard, programOutput, reasonsCard, refutedNotice } from "../parts/failures.js";
import { judgedMap } from "../parts/judged-map.js";
import { card, facts, figures, textCard } from "../parts/layout.js";
import { notice, outcomeNotice, verdictNotice } from "../parts/status.js";

const { count, duration, number } = format;
const KEEPS_STATE = "It failed after other cases, but not in a fresh process. That is not counted.";

export const judge = { unit: "case", scope: () => "A solution", report: judgeReport };

async function judgeReport(job, { signal }) {
  const [report, { puzzle }, source] = await Promise.all([
    read(`/v1/jobs/${job.id}/report`, signal),
    choosePuzzle(job, signal),
    owns(job) && readText(`/v1/jobs/${job.id}/source`, signal),
  ]);
  const { failures, coverage, slowest } = report;
  const [smallest] = failures;
  const details = [
    refutedNotice(report),
    figures(
      ["Accepted", number(report.accepted), `of ${count(coverage.requested, "case")} requested`],
      ["Rejected", number(report.rejected), `in ${count(report.failing_sizes.length, "size")}`],
      report.unproven > 0 && ["Unproven", number(report.unproven), "empty, with no proof"],
      slowest && ["Slowest case", duration(slowest.seconds), format.instance(slowest.params)],
    ),
    report.keeps_state && notice("warning", "The solution keeps state between cases", KEEPS_STATE),
    textCard("The compiler’s warnings", report.warnings.join("\n")),
    h(
      smallest ? "div.wide-and-narrow" : "div.halves",
      smallest && (await smallestFailure(puzzle, smallest)),
      card("Sizes", judgedMap(puzzle, job, report)),
      !smallest && howCard(report),
    ),
    failures.length > 1 && failuresCard(job, failures, report.rejected),
    smallest && h("div.halves", reasonsCard(report), howCard(report)),
    source && sourceCard(report.filename, source),
  ];
  return { report, verdict: outcomeNotice(report.verdict, conclusion(report)), details };
}

function conclusion({ verdict, accepted, coverage, failures: [smallest] }) {
  if (smallest?.params) return `The smallest failing case is ${format.instance(smallest.params)}.`;
  if (smallest) return "The solution failed before its first case.";
  const share = `${number(accepted)} of ${count(coverage.requested, "case")} accepted`;
  return verdict === "passed" ? `${share}, and none failed.` : `${share}.`;
}

async function smallestFailure(puzzle, failure) {
  const { params, answer } = failure;
  const title = params ? `Smallest failure: ${format.instance(params)}` : "The failure";
  const hasMoves = answer?.length > 0;
  const drawing = hasMoves && (await picture(puzzle, { params, answer, verdict: failure }));
  return h("div.stack", card(title, verdictNotice(failure), drawing), programOutput(failure));
}

function howCard({ language, coverage: { standard_judged, standard }, timings }) {
  return card(
    "Coverage and timings",
    facts({
      Language: language,
      "Of the standard domain": `${number(standard_judged)} of ${number(standard)}`,
      Queued: duration(timings.queued_seconds),
      "Summed over workers": duration(timings.worker_seconds),
    }),
  );
}

/** The numbers stand apart from the text, so that copying it leaves them out. */
function sourceCard(filename, source) {
  const lines = source.trimEnd().split("\n");
  const numbers = h("pre", { "aria-hidden": "true" }, lines.map((_, i) => i + 1).join("\n"));
  const listing = h("div.source", { tabindex: 0 }, numbers, h("pre", lines.join("\n")));
  return card(["Source", h("span.muted", filename)], listing);
}
