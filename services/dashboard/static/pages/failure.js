// One failure of a report, replayed up to its first illegal move.

import { picture } from "../board/picture.js";
import { keyOf } from "../board/size-map.js";
import { url } from "../core/address.js";
import { read } from "../core/api.js";
import { h } from "../core/dom.js";
import { puzzleOf } from "../core/puzzles.js";
import { returnTo } from "../core/router.js";
import { card, pageHeader, textCard } from "../parts/layout.js";
import { answerCard, programOutput, verdictNotice } from "../parts/verdicts.js";

/** One of the smallest failures, by its place in the report. */
export async function failurePage({ id, number, query, signal }) {
  const report = await read(`/v1/jobs/${id}/report`, signal);
  return replayPage(id, puzzleOf(report), report.failures[number], query);
}

/** The smallest failure on one size of a judging's map. */
export async function failingSizePage({ id, size, query, signal }) {
  const report = await read(`/v1/jobs/${id}/report`, signal);
  const puzzle = puzzleOf(report);
  const isHere = (other) => keyOf(other) === decodeURIComponent(size);
  const listed = report.failures.find(({ params }) => params && isHere(puzzle.sizeOf(params)));
  return replayPage(id, puzzle, listed ?? report.failing_sizes.find(isHere)?.failure, query);
}

/** A rejected row of a graded file, by its place among them. */
export async function rejectionPage({ id, number, query, signal }) {
  const [job, { items }] = await Promise.all([
    read(`/v1/jobs/${id}`, signal),
    read(url(`/v1/jobs/${id}/rejections`, { cursor: number, limit: 1 }), signal),
  ]);
  return replayPage(id, puzzleOf(job), items[0], query);
}

async function replayPage(jobId, puzzle, failure, query) {
  if (!failure) throw new Error("The report does not keep this failure.");
  const { params, answer = null, line, name, text } = failure;
  const rejected = params ? "A rejected answer" : "Rejected before any case was run";
  const drawing = params && (await picture(puzzle, { params, answer, verdict: failure, query }));
  return [
    pageHeader(
      puzzle.name + (params ? ` · ${puzzle.describe(params)}` : ""),
      line ? [`Line ${line}`, name && `, by ${name}`] : rejected,
      params && h("a.button", { href: puzzle.answerUrl(params) }, "See the stored result"),
      h("a.button", returnTo(`/jobs/${jobId}/report`), "Back to the report"),
    ),
    verdictNotice(failure),
    drawing && card("Replay", drawing),
    textCard("As it was written", text),
    !text && answer !== null && answerCard("Its answer", answer, "rejected"),
    params && !text && answer === null && h("p.muted", "The report holds no answer to replay."),
    programOutput(failure),
  ];
}
