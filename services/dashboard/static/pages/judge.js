// The page that sends a solution to be judged.

import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { choosePuzzle } from "../core/puzzles.js";
import { may } from "../core/session.js";
import {
  boundsFields,
  checkbox,
  labelsField,
  sampleFields,
  sampleIn,
  textField,
} from "../parts/fields.js";
import { card, facts, puzzleHeader } from "../parts/layout.js";
import { roleNotice } from "../parts/status.js";
import { recentJobsCard, uploadForm, whereQuery } from "../parts/uploads.js";

export async function judgePage({ query, signal }) {
  const puzzle = choosePuzzle(query);
  const subtitle =
    "Run a solution on a range of instances, and find the smallest that it gets wrong.";
  const recent = await recentJobsCard("Recent judgings", "judge", signal);
  const upload = may("judge") && card("Upload", judgeForm(puzzle));
  return [
    puzzleHeader("Judge", puzzle, subtitle),
    upload ? h("div.halves", upload, card("The file", solutionFacts(puzzle))) : roleNotice("judge"),
    recent,
  ];
}

function judgeForm(puzzle) {
  const limit = (name) =>
    textField(name, { type: "number", min: 0, step: "any", placeholder: "The usual" });
  const optionsOf = (values) => {
    const { keep_going, quick, batch, counted, time_limit, memory_limit } = values;
    const range = { where: whereQuery(puzzle, values), ...sampleIn(values) };
    return { ...range, keep_going, quick, batch, counted, time_limit, memory_limit };
  };
  return uploadForm(
    {
      path: `/v1/puzzles/${puzzle.id}/judgings`,
      fileLabel: "Source file",
      limit: puzzle.limits.max_source_bytes,
      draft: `judge ${puzzle.id}`,
      optionsOf,
    },
    h("div.fields", boundsFields(puzzle)),
    sampleFields(puzzle),
    h(
      "div.choices",
      [checkbox("keep_going"), checkbox("quick"), checkbox("batch")],
      !puzzle.text && checkbox("counted"),
    ),
    h("div.fields", limit("time_limit"), limit("memory_limit")),
    labelsField(),
    h("button.primary", "Judge the solution"),
  );
}

function solutionFacts({ solution, limits }) {
  const signatures = Object.entries(solution?.signatures ?? {});
  return facts({
    Languages: "C++, Java or Python, told by the file’s ending",
    "As a program": "It reads standard input, and prints its answers",
    "As a class": solution && ["Named ", h("code", solution.class_name), ", with this method:"],
    ...Object.fromEntries(
      signatures.map(([language, text]) => [`In ${language}`, h("code", text)]),
    ),
    "Several files": "In a zip archive",
    "Where it runs": "In a sandbox, on a worker that judges",
    Size: `Up to ${format.bytes(limits.max_source_bytes)}`,
  });
}
