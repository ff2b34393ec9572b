// Judgings, which run an uploaded solution. Whatever came from it is shown only as text.

import { picture } from "../board/picture.js";
import { read, readText } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { puzzleOf } from "../core/puzzles.js";
import { judgedMap } from "../parts/coverage.js";
import { card, facts, figures, textCard } from "../parts/layout.js";
import { outcomeNotice } from "../parts/status.js";
import {
  answerCard,
  failuresCard,
  objectiveNote,
  programOutput,
  reasonsCard,
  refutedNotice,
  scopeNote,
  unprovedFigures,
  verdictNotice,
} from "../parts/verdicts.js";

const { count, duration, number } = format;

export const judge = {
  unit: "case",
  lostWithIt: "Its source and its report are deleted.",
  scope: () => "A solution",
  report: judgeReport,
};

async function judgeReport(job, { signal }) {
  const [report, source] = await Promise.all([
    read(`/v1/jobs/${job.id}/report`, signal),
    readText(`/v1/jobs/${job.id}/source`, signal),
  ]);
  const puzzle = puzzleOf(job);
  const { failures, coverage, slowest } = report;
  const [smallest] = failures;
  const map = puzzle.isGrid && card("Sizes", judgedMap(puzzle, job, report));
  const failing = puzzle.isGrid && `in ${count(report.failing_sizes.length, "size")}`;
  const details = [
    refutedNotice(puzzle, report),
    figures(
      ["Accepted", number(report.accepted), `of ${count(coverage.judged, "case")} judged`],
      ["Rejected", number(report.rejected), failing],
      ...unprovedFigures(report),
      slowest && ["Slowest case", duration(slowest.seconds), puzzle.describe(slowest.params)],
    ),
    textCard("The compiler’s warnings", report.warnings.join("\n")),
    h(
      smallest ? "div.wide-and-narrow" : "div.halves",
      smallest && (await smallestFailure(puzzle, smallest)),
      smallest ? h("div.stack", map, reasonsCard(report)) : [map, timingsCard(report)],
    ),
    failures.length > 1 && failuresCard(puzzle, report, report.rejected),
    smallest && timingsCard(report),
    sourceCard(report.filename, source),
  ];
  const sentences = [conclusion(puzzle, job, report), scopeNote(report), objectiveNote(puzzle)];
  return { report, verdict: outcomeNotice({ ...job, ...report }, ...sentences), details };
}

function conclusion(puzzle, { total }, { verdict, sampled, accepted, failures: [smallest] }) {
  const which = sampled ? "The smallest failing case that was found" : "The smallest failing case";
  if (smallest?.params) return `${which} is ${puzzle.describe(smallest.params)}.`;
  if (smallest) return "The solution failed before its first case.";
  const share = `${number(accepted)} of ${count(total, "case")} accepted`;
  return verdict === "passed" ? `${share}, and none failed.` : `${share}.`;
}

async function smallestFailure(puzzle, failure) {
  const { params, answer, shrunk_from } = failure;
  const origin = shrunk_from && h("small", `Shrunk from ${puzzle.describe(shrunk_from)}.`);
  const title = params ? `Smallest failure: ${puzzle.describe(params)}` : "The failure";
  const drawing = await picture(puzzle, { params, answer, verdict: failure });
  return h(
    "div.stack",
    card(title, verdictNotice(failure), origin, drawing),
    !drawing && answer?.length > 0 && answerCard("Its answer", answer, "rejected"),
    programOutput(failure),
  );
}

function timingsCard({ language, coverage: { standard_judged, standard }, timings }) {
  return card(
    "Coverage and timings",
    facts({
      Language: language,
      "Of the standard range": standard && `${number(standard_judged)} of ${number(standard)}`,
      Queued: duration(timings.queued_seconds),
      "Summed over workers": duration(timings.worker_seconds),
    }),
  );
}

/** The line numbers stand apart from the text, so that copying it leaves them out. */
function sourceCard(filename, source) {
  const lines = source.trimEnd().split("\n");
  const numbers = h("pre", { "aria-hidden": "true" }, lines.map((_, i) => i + 1).join("\n"));
  const listing = h("div.source", { tabindex: 0 }, numbers, h("pre", lines.join("\n")));
  return card(["Source", h("span.muted", filename)], listing);
}
