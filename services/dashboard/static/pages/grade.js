// Upload a file of answers to be graded.

import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { checkbox, field, labelsField, rangeFields, textField } from "../parts/fields.js";
import { facts } from "../parts/layout.js";
import { fileField, rangeOptions, uploadForm, uploadPage } from "../parts/upload.js";

export const gradePage = uploadPage({
  title: "Grade",
  subtitle: "Replay every answer in a file, and get a verdict for each row.",
  kind: "grade",
  role: "submit",
  historyTitle: "Recent gradings",
  entry: classForm,
  advice: fileFormat,
});

function classForm(puzzle) {
  const range = h("fieldset", rangeFields(puzzle));
  const placeholder = "Detected. If the file is all one person’s, write: none";
  const titles = { name: "name_column", rows: 2, placeholder };
  const optionsOf = ({ counted, complete, name_column, encoding, sheet, ...values }) => ({
    ...(complete && rangeOptions(values)),
    name_column: name_column.split("\n").map((title) => title.trim()),
    encoding: encoding.trim(),
    sheet,
    counted,
  });
  const element = uploadForm(
    { puzzle, resource: "gradings", limit: puzzle.limits.max_upload_bytes, optionsOf },
    fileField("File of answers"),
    checkbox("counted", "Each answer begins with a count of its numbers"),
    checkbox("complete", "Require an answer for every instance in a range"),
    h("div.fields", range),
    field("Name columns, one title on each line", h("textarea", titles)),
    h(
      "div.fields",
      textField("Encoding", "encoding", { placeholder: "Detected" }),
      textField("Sheet", "sheet", { placeholder: "The one with answers" }),
    ),
    labelsField(),
    h("button.primary", "Grade the file"),
  );
  const followCheckbox = () => (range.disabled = !element.elements.complete.checked);
  element.addEventListener("change", followCheckbox);
  followCheckbox();
  return element;
}

function fileFormat({ parameters, limits }) {
  return facts({
    Format: "CSV, TSV, JSON, JSON Lines, xlsx, xls or ods",
    "Columns or keys": h("code", [...parameters, "answer"].join(", ")),
    Students: "A name, given and family names, an e-mail address or a number",
    "An answer": [h("code", "{0, 1, 2 }"), ", JSON, pairs or plain numbers"],
    "No answer exists": h("code", "{ }"),
    Size: `Up to ${format.bytes(limits.max_upload_bytes)}`,
  });
}
