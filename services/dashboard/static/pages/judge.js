// Upload a solution, to be run on every instance in a range.

import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { checkbox, labelsField, rangeFields, textField } from "../parts/fields.js";
import { facts } from "../parts/layout.js";
import { fileField, rangeOptions, uploadForm, uploadPage } from "../parts/upload.js";

const OPTIONS = ["keep_going", "quick", "batch", "counted", "time_limit", "memory_limit"];

export const judgePage = uploadPage({
  title: "Judge",
  subtitle: "Run a solution on every instance, and find the smallest one that it gets wrong.",
  kind: "judge",
  role: "judge",
  historyTitle: "Recent judgings",
  entry: solutionForm,
  advice: solutionFormat,
});

function solutionForm(puzzle) {
  const limit = (label, name) =>
    textField(label, name, { type: "number", min: 0, step: "any", placeholder: "The usual" });
  const optionsOf = (values) => ({
    ...Object.fromEntries(OPTIONS.map((name) => [name, values[name]])),
    ...rangeOptions(values),
  });
  return uploadForm(
    { puzzle, resource: "judgings", limit: puzzle.limits.max_source_bytes, optionsOf },
    fileField("Source file"),
    h("div.fields", rangeFields(puzzle)),
    checkbox("keep_going", "Keep going after the first failure"),
    h(
      "details",
      h("summary", "Limits, programs and labels"),
      h(
        "div.stack",
        h("div.fields", limit("Seconds a case", "time_limit"), limit("Memory, MB", "memory_limit")),
        checkbox("quick", "Judge only the edge cases and a sample"),
        checkbox("batch", "It is a program that reads many cases in one run"),
        checkbox("counted", "It is a program that prints a count before each answer"),
        labelsField(),
      ),
    ),
    h("button.primary", "Judge the solution"),
  );
}

function solutionFormat({ limits }) {
  return facts({
    Languages: "C++, Java or Python, told by the file’s ending",
    Form: "The contest’s class, or a program that reads its input",
    "Where it runs": ["In a sandbox, on workers started with ", h("code", "--judge")],
    Size: `Up to ${format.bytes(limits.max_source_bytes)}`,
  });
}
