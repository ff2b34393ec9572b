// The page that sends a solution to be judged.

import { read } from "../core/api.js";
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
import { notice, roleNotice } from "../parts/status.js";
import { recentJobsCard, uploadForm, whereQuery } from "../parts/uploads.js";

const OWN_FORMAT = { Format: "The puzzle’s own, as in its rules and in this example" };

export async function judgePage({ query, signal }) {
  const puzzle = choosePuzzle(query);
  const subtitle =
    "Run a solution on a range of instances, and find the smallest that it gets wrong.";
  const [recent, files] = await Promise.all([
    recentJobsCard("Recent judgings", "judge", signal),
    // A solution can be judged although the puzzle's own solver fails on the example.
    read(`/v1/puzzles/${puzzle.id}/format`, signal).catch((error) => ({ error })),
  ]);
  const upload = may("judge") ? card("Upload", judgeForm(puzzle, files)) : roleNotice("judge");
  const about = [formatCard(puzzle, files), card("The file", solutionFacts(puzzle))];
  return [
    puzzleHeader("Judge", puzzle, subtitle),
    h("div.halves", upload, h("div.stack", about)),
    recent,
  ];
}

function judgeForm(puzzle, { is_own }) {
  const limit = (name, label) =>
    textField(name, { label, type: "number", min: 0, step: "any", placeholder: "The usual" });
  const optionsOf = (values) => {
    const { keep_going, quick, batch, counted, time_limit, memory_limit } = values;
    const range = { where: whereQuery(puzzle, values), ...sampleIn(values) };
    const main = values.main.trim() || undefined;
    return { ...range, main, keep_going, quick, batch, counted, time_limit, memory_limit };
  };
  const seconds = is_own ? "Seconds for a whole input" : "Seconds for a case";
  return uploadForm(
    {
      path: `/v1/puzzles/${puzzle.id}/judgings`,
      fileLabel: "Source file",
      limit: puzzle.limits.max_source_bytes,
      draft: `judge ${puzzle.id}`,
      optionsOf,
    },
    textField("main", { placeholder: "Only if a zip archive could start in several files" }),
    h("div.fields", boundsFields(puzzle)),
    sampleFields(puzzle),
    h(
      "div.choices",
      [checkbox("keep_going"), checkbox("quick"), !is_own && checkbox("batch")],
      !puzzle.text && checkbox("counted"),
    ),
    h("div.fields", limit("time_limit", seconds), limit("memory_limit")),
    labelsField(),
    h("button.primary", "Judge the solution"),
  );
}

function formatCard(puzzle, { error, is_own, layout, input, output }) {
  const title = "Input and output";
  if (error) return card(title, notice("warning", "There is no example", error.message));
  const example = (label, text) =>
    text && h("div.field", h("span", label), h("pre.output", { tabindex: 0 }, text));
  return card(
    title,
    facts(is_own && !layout ? OWN_FORMAT : usualFormat(puzzle, layout)),
    example("Example input", input),
    example("Example output", output),
  );
}

function usualFormat({ parameters, text, impossible_word }, layout) {
  const line = h("code", parameters.join(" "));
  const count = layout?.cases && `The number of cases, at most ${format.number(layout.cases)}`;
  const prefix = layout?.prefix.trim().replace("{}", "x");
  const place = prefix ? [", after ", h("code", prefix)] : count && ", on one line";
  const claim = impossible_word ?? (!text && "{ }");
  return {
    Input: count ? [count, ", then a line for each: ", line] : ["One line: ", line],
    Output: [count ? "Each case’s answer" : "The answer", text ? " as text" : layout ? " as integers" : " as integers, in braces or not", place],
    "If no answer exists": claim ? h("code", claim) : null,
  };
}

function solutionFacts({ solution, limits }) {
  const signatures = Object.entries(solution?.signatures ?? {});
  return facts({
    Languages: "C, C++, Java or Python, told by the file’s ending",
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
