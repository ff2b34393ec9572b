// Judgings, which run an uploaded solution. Whatever came from it is shown only as text.

import { picture } from "../board/picture.js";
import { read, readText } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { puzzleOf } from "../core/puzzles.js";
import { judgedMap } from "../parts/coverage.js";
import { card, facts, figures, textCard } from "../parts/layout.js";
import { notice, outcomeNotice } from "../parts/status.js";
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
import { sampleTable } from "./sample.js";

const { count, duration, number } = format;
const SHOWN_LINES = 5000;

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
    unconfirmedNotice(puzzle, report),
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
    sampleTable(report.sample),
    sourceCards(report, source),
  ];
  const sentences = [conclusion(puzzle, job, report), scopeNote(report), objectiveNote(puzzle)];
  return { report, verdict: outcomeNotice({ ...job, ...report }, ...sentences), details };
}

function conclusion(puzzle, { total }, report) {
  const { verdict, sampled, sample, accepted, failures: [smallest] } = report;
  const which = sampled ? "The smallest failing case that was found" : "The smallest failing case";
  if (smallest?.params) return `${which} is ${puzzle.describe(smallest.params)}.`;
  if (smallest) return "The solution failed before its first case.";
  const share = `${number(accepted)} of ${count(total, "case")} accepted`;
  if (sample?.shortfall) return `${share}, but the sample could not reach most of the range.`;
  return verdict === "passed" ? `${share}, and none failed.` : `${share}.`;
}

function unconfirmedNotice(puzzle, { unconfirmed: [params] }) {
  const text = "it failed among other cases, but never in a process of its own.";
  return params && notice("warning", "Not confirmed", `On ${puzzle.describe(params)} ${text}`);
}

async function smallestFailure(puzzle, failure) {
  const { params, answer, shrunk_from, intermittent } = failure;
  const flaky = "This failure comes and goes: the same input passed in another process.";
  const origin = shrunk_from && h("small", `Shrunk from ${puzzle.describe(shrunk_from)}.`);
  const title = params ? `Smallest failure: ${puzzle.describe(params)}` : "The failure";
  const drawing = await picture(puzzle, { params, answer, verdict: failure });
  return h(
    "div.stack",
    card(title, verdictNotice(failure), intermittent && h("p", flaky), origin, drawing),
    !drawing && answer?.length > 0 && answerCard("Its answer", answer, "rejected"),
    programOutput(failure),
  );
}

function timingsCard(report) {
  const { language, main, fresh, time_limit, memory_limit, coverage, timings } = report;
  const { judged, standard_judged, standard } = coverage;
  return card(
    "Coverage and timings",
    facts({
      Language: language,
      "Started in": main,
      Limits: `${time_limit} s and ${number(memory_limit)} MB`,
      "In a process of their own": fresh ? `${number(fresh)} of ${count(judged, "case")}` : null,
      "Of the standard range": standard && `${number(standard_judged)} of ${number(standard)}`,
      Queued: duration(timings.queued_seconds),
      "Summed over workers": duration(timings.worker_seconds),
    }),
  );
}

/** The source of an archive has each file below a line with its name. The main one comes first. */
function sourceCards({ filename, main }, source) {
  const [lone, ...parts] = source.split(/^==> (.*) <==\n/m);
  if (lone || !parts.length) return sourceCard(filename, source);
  const files = parts.flatMap((name, i) => (i % 2 ? [] : [[name, parts[i + 1]]]));
  files.sort(([a], [b]) => (b === main) - (a === main));
  return files.map((file) => sourceCard(...file));
}

/** The line numbers stand apart from the text, so that copying it leaves them out. */
function sourceCard(filename, source) {
  const lines = source.trimEnd().split(/\r\n?|\n/, SHOWN_LINES + 1);
  const isCut = lines.splice(SHOWN_LINES).length > 0;
  const numbers = h("pre", { "aria-hidden": "true" }, lines.map((_, i) => i + 1).join("\n"));
  const listing = h("div.source", { tabindex: 0 }, numbers, h("pre", lines.join("\n")));
  const note = isCut && h("small", `These are its first ${number(SHOWN_LINES)} lines.`);
  return card(["Source", h("span.muted", filename)], listing, note);
}
