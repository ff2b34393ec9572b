// The page that sends a file of answers to be graded.

import { read } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { choosePuzzle } from "../core/puzzles.js";
import { may } from "../core/session.js";
import {
  boundsFields,
  checkbox,
  enableWhile,
  labelsField,
  selectField,
  textField,
} from "../parts/fields.js";
import { card, facts, puzzleHeader } from "../parts/layout.js";
import { notice, roleNotice } from "../parts/status.js";
import { recentJobsCard, uploadForm, whereQuery } from "../parts/uploads.js";

/** The encodings in which spreadsheets are saved, by their labels in the Encoding Standard. */
const ENCODINGS = {
  "": "UTF-8 or UTF-16, as usual",
  "windows-1252": "Western European (Windows-1252)",
  macintosh: "Western European (Mac OS)",
  "windows-1250": "Central European (Windows-1250)",
  "windows-1257": "Baltic (Windows-1257)",
  "windows-1251": "Cyrillic (Windows-1251)",
  "koi8-r": "Cyrillic (KOI8-R)",
  "windows-1253": "Greek (Windows-1253)",
  "windows-1254": "Turkish (Windows-1254)",
  "windows-1255": "Hebrew (Windows-1255)",
  "windows-1256": "Arabic (Windows-1256)",
  "windows-874": "Thai (Windows-874)",
  "windows-1258": "Vietnamese (Windows-1258)",
  gb18030: "Simplified Chinese (GB18030)",
  big5: "Traditional Chinese (Big5)",
  shift_jis: "Japanese (Shift JIS)",
  "euc-jp": "Japanese (EUC-JP)",
  "euc-kr": "Korean (EUC-KR)",
  "utf-16le": "UTF-16 without a byte-order mark",
};

/** With `again=JOB` in the query, the form comes back as it was sent for that grading. */
export async function gradePage({ query, signal }) {
  const puzzle = choosePuzzle(query);
  const subtitle = "Replay every answer in a file, and get a verdict for each student.";
  const [refusal, recent] = await Promise.all([
    query.again && refusalOf(query.again, signal),
    recentJobsCard("Recent gradings", "grade", signal),
  ]);
  const upload = may("submit") && card("Upload", gradeForm(puzzle, query.again, refusal));
  return [
    puzzleHeader("Grade", puzzle, subtitle),
    upload
      ? h("div.halves", upload, card("The file", classFileFacts(puzzle)))
      : roleNotice("submit"),
    recent,
  ];
}

async function refusalOf(jobId, signal) {
  const { state } = await read(`/v1/jobs/${jobId}`, signal);
  return state === "failed" ? read(`/v1/jobs/${jobId}/refusal`, signal) : null;
}

function gradeForm(puzzle, earlierJob, refusal) {
  function optionsOf(values) {
    const { counted, complete, name_column = "", encoding, sheet } = values;
    const where = complete ? whereQuery(puzzle, values) : null;
    if (where?.length === 0) throw new Error("Give the bounds of the range that is required.");
    const titles = name_column.split("\n").map((title) => title.trim());
    return { where, name_column: titles, encoding, sheet, counted };
  }

  const range = h("fieldset", boundsFields(puzzle));
  const element = uploadForm(
    {
      path: `/v1/puzzles/${puzzle.id}/gradings`,
      fileLabel: "File of answers",
      limit: puzzle.limits.max_upload_bytes,
      draft: earlierJob ?? `grade ${puzzle.id}`,
      optionsOf,
    },
    refusal && notice("warning", "The file was not graded", refusal.message),
    nameColumnsField(refusal),
    h("div.fields", selectField("encoding", Object.entries(ENCODINGS)), sheetField(refusal)),
    !puzzle.text && checkbox("counted"),
    checkbox("complete", "Require an answer for every instance in a range"),
    h("div.fields", range),
    labelsField(),
    h("button.primary", "Grade the file"),
  );
  enableWhile(element, range, () => element.elements.complete.checked);
  return element;
}

/** After a refusal, the file's own columns are offered. */
function nameColumnsField(refusal) {
  if (refusal?.field !== "name_column") {
    const placeholder = "Found in the file. To choose them, write one title on each line.";
    return textField("name_column", { tag: "textarea", rows: 2, placeholder });
  }
  const choice = (value, text = value) =>
    checkbox("name_column", text, { value, checked: refusal.suggested?.includes(value) });
  const label = "Which columns tell the students apart?";
  return h(
    "div.field.choices",
    { role: "group", "aria-label": label, oninput: keepNoneAlone },
    h("span", label),
    refusal.options.map((title) => choice(title)),
    choice("none", "None: the whole file is one person’s"),
  );
}

function keepNoneAlone({ target, currentTarget: group }) {
  for (const other of group.querySelectorAll("input")) {
    if (other !== target && [other.value, target.value].includes("none")) other.checked = false;
  }
}

function sheetField(refusal) {
  if (refusal?.field !== "sheet")
    return textField("sheet", { placeholder: "The one with answers" });
  const sheets = refusal.options.map((title) => [title, title]);
  return selectField("sheet", [["", "Choose one"], ...sheets], { required: true });
}

function classFileFacts({ parameters, text, impossible_word, limits }) {
  return facts({
    Format: "CSV, TSV, JSON, JSON Lines, xlsx, xls or ods",
    "Columns or keys": h("code", [...parameters, "answer"].join(", ")),
    Students: "A name, given and family names, an e-mail address or a number",
    "An answer": text ? "Text" : [h("code", "{0, 1, 2 }"), ", JSON, pairs or plain numbers"],
    "No answer exists": h("code", text ? impossible_word : "{ }"),
    Size: `Up to ${format.bytes(limits.max_upload_bytes)}`,
  });
}
