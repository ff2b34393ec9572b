// The replay of one failure in a report, opened at its first illegal move.

import { picture } from "../board/picture.js";
import { url } from "../core/address.js";
import { read } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { choosePuzzle } from "../core/puzzles.js";
import { programOutput } from "../parts/failures.js";
import { card, pageHeader, textCard } from "../parts/layout.js";
import { verdictNotice } from "../parts/status.js";

/** One of the smallest failures, by its place in the report. */
export async function failurePage({ id, number, ...visit }) {
  const report = await read(`/v1/jobs/${id}/report`, visit.signal);
  return replayPage({ id, puzzle: report.puzzle }, report.failures[number], visit);
}

/** A rejected row of a graded file, by its place among them. */
export async function rejectionPage({ id, number, ...visit }) {
  const [job, { items }] = await Promise.all([
    read(`/v1/jobs/${id}`, visit.signal),
    read(url(`/v1/jobs/${id}/rejections`, { cursor: number, limit: 1 }), visit.signal),
  ]);
  return replayPage(job, items[0], visit);
}

async function replayPage(job, failure, { query, signal }) {
  if (!failure) throw new Error("The report has no such failure to replay.");
  const { puzzle } = await choosePuzzle(job, signal);
  const { params, answer, line, name, text } = failure;
  const rejected = params ? "A rejected result" : "Rejected before any case was run";
  const source = line ? [`Line ${line}`, name && `, by ${name}`] : rejected;
  return [
    pageHeader(
      format.words(puzzle.id) + (params ? ` · ${format.instance(params)}` : ""),
      source,
      h("a.button", { href: `/jobs/${job.id}/report` }, "Back to the report"),
    ),
    verdictNotice(failure),
    params && card("Replay", await picture(puzzle, { params, answer, verdict: failure, query })),
    textCard("As it was written", text),
    programOutput(failure),
  ];
}
