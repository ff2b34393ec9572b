// The page that sends a file of answers to be graded.

import { url } from "../core/address.js";
import { read } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { choosePuzzle } from "../core/puzzles.js";
import { remember } from "../core/router.js";
import { may } from "../core/session.js";
import {
  boundsFields,
  checkbox,
  enableWhile,
  labelsField,
  sampleFields,
  sampleIn,
  selectField,
} from "../parts/fields.js";
import { drafts, fillIn } from "../parts/forms.js";
import { ImportStep } from "../parts/import.js";
import { card, facts, puzzleHeader } from "../parts/layout.js";
import { roleNotice } from "../parts/status.js";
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

/**
 * The URL holds every choice, so that a reload cannot quietly require less or read the file another
 * way. With `again=JOB`, the form comes back as it was sent for that grading.
 */
export async function gradePage({ query, signal }) {
  const puzzle = choosePuzzle(query);
  const subtitle = "Replay every answer in a file, and get a verdict for each student.";
  const [values, recent] = await Promise.all([
    query.again ? valuesOfJob(query.again, signal) : query,
    recentJobsCard("Recent gradings", "grade", signal),
  ]);
  signal.throwIfAborted();
  const draft = query.again ?? `grade ${puzzle.id}`;
  return [
    puzzleHeader("Grade", puzzle, subtitle),
    may("submit") ? card("Upload", gradeForm(puzzle, draft, values)) : roleNotice("submit"),
    h("div.halves", card("The file", classFileFacts(puzzle)), recent),
  ];
}

/** A grading's choices, as the URL would hold them. */
async function valuesOfJob(id, signal) {
  const [job, choices] = await Promise.all(
    ["", "/choices"].map((part) => read(`/v1/jobs/${id}${part}`, signal)),
  );
  const { required, encoding, counted } = choices;
  const { R, C, where, sample, seed, all } = required;
  const bounds = Object.entries({ R, C, ...where }).flatMap(([name, ends]) =>
    (ends ?? []).map((end, i) => [`${i ? "to" : "from"}-${name}`, end]),
  );
  const complete = bounds.length > 0 || sample !== null || all;
  const fields = { ...Object.fromEntries(bounds), complete, sample, seed, all, encoding, counted };
  const given = Object.entries(fields).filter(([, value]) => value !== null && value !== false);
  const texts = Object.fromEntries(given.map(([name, value]) => [name, String(value)]));
  return { ...texts, ...writeChoices(choices), filename: job.filename };
}

function writeChoices({ columns, name_columns, unnamed, sheet }) {
  const column = Object.entries(columns).map((pair) => pair.join("="));
  return { column: column.join("\n"), name_column: name_columns.join("\n"), unnamed, sheet };
}

function readChoices(puzzle, { column, name_column, unnamed, sheet }) {
  const lines = (text) => (text ? text.split("\n") : []);
  const pairs = lines(column).map((line) => line.split(/=(.*)/, 2));
  const own = pairs.filter(([role]) => [...puzzle.parameters, "answer"].includes(role));
  const reading = { unnamed: unnamed ?? "", sheet: sheet ?? "" };
  return { columns: Object.fromEntries(own), name_columns: lines(name_column), ...reading };
}

function gradeForm(puzzle, draft, values) {
  let { filename } = values;

  async function optionsOf(values) {
    const { counted, complete } = values;
    const where = complete ? whereQuery(puzzle, values) : null;
    if (where?.length === 0) throw new Error("Give the bounds of the range that is required.");
    return { where, ...sampleIn(values), counted, ...(await step.settled()) };
  }

  function rememberChoices() {
    const fields = [...element.querySelectorAll("[name]:not([type=file])")].map((control) => {
      const isOff = control.matches(":disabled, [type=checkbox]:not(:checked)");
      return [control.name, isOff ? null : control.value];
    });
    const choices = { ...Object.fromEntries(fields), ...writeChoices(step.choices) };
    remember({ puzzle: puzzle.id, again: null, filename, ...choices });
  }

  function readFile() {
    const [chosen] = file.files;
    if (chosen && chosen.name !== filename) step.forget();
    filename = chosen?.name ?? filename;
    step.read(chosen ?? null, encoding.value);
  }

  function otherPuzzleLink(id) {
    const onclick = () => drafts.set(`grade ${id}`, drafts.get(draft));
    const href = url("/grade", { puzzle: id });
    return h("a.button", { href, onclick }, `Grade it as ${format.words(id)}`);
  }

  const hooks = { onChoice: rememberChoices, otherPuzzleLink };
  const step = new ImportStep(puzzle, readChoices(puzzle, values), hooks);
  const range = h("fieldset", h("div.fields", boundsFields(puzzle)), sampleFields(puzzle));
  const element = uploadForm(
    {
      path: `/v1/puzzles/${puzzle.id}/gradings`,
      fileLabel: "File of answers",
      limit: puzzle.limits.max_upload_bytes,
      draft,
      optionsOf,
    },
    h("div.fields", selectField("encoding", encodings(values.encoding))),
    step.element,
    !puzzle.text && checkbox("counted"),
    checkbox("complete", "Require an answer for every instance in a range"),
    range,
    labelsField(),
    h("button.primary", "Grade the file"),
  );
  const { file, encoding, complete } = element.elements;
  fillIn(element, values);
  enableWhile(element, range, () => complete.checked);
  element.addEventListener("input", rememberChoices);
  element.addEventListener("change", ({ target }) => {
    if (target === file || target === encoding) readFile();
    rememberChoices();
  });
  readFile();
  if (drafts.has(draft)) rememberChoices();
  return element;
}

/** A grading that was sent from elsewhere may have an encoding that is not in the list. */
function encodings(chosen) {
  return Object.entries({ ...ENCODINGS, ...(chosen && { [chosen]: ENCODINGS[chosen] ?? chosen }) });
}

function classFileFacts({ parameters, text, impossible_word, limits }) {
  return facts({
    Format: "CSV, TSV, JSON, JSON Lines, xlsx, xls or ods",
    "Columns or keys": [h("code", [...parameters, "answer"].join(", ")), ", under any headings"],
    Students: "A name, given and family names, an e-mail address or a number",
    "An answer": text ? "Text" : [h("code", "{0, 1, 2 }"), ", JSON, pairs or plain numbers"],
    "No answer exists": h("code", text ? impossible_word : "{ }"),
    Size: `Up to ${format.bytes(limits.max_upload_bytes)}`,
  });
}
