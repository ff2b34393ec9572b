// The two pages that send a file to be worked on: answers to grade, and a solution to judge.

import { url } from "../core/address.js";
import { createJobs, Problem, read } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { choosePuzzle } from "../core/puzzles.js";
import { keepFresh } from "../core/refresh.js";
import { navigate } from "../core/router.js";
import { may } from "../core/session.js";
import {
  boundsFields,
  checkbox,
  enableWhile,
  labelQuery,
  labelsField,
  sampleFields,
  sampleIn,
  selectField,
  textField,
  whereIn,
} from "../parts/fields.js";
import { drafts, form } from "../parts/forms.js";
import { isOpen, jobTable } from "../parts/jobs.js";
import { card, facts, puzzleHeader } from "../parts/layout.js";
import { notice, roleNotice } from "../parts/status.js";

const RECENT_JOBS = 5;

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

async function recentJobsCard(title, kind, signal) {
  const list = h("div");
  await keepFresh(signal, async () => {
    const { items } = await read(url("/v1/jobs", { kind, limit: RECENT_JOBS }), signal);
    patch(list, jobTable(items, "None so far.", { brief: true }));
    return items.some(isOpen);
  });
  return card([title, h("a", { href: url("/jobs", { kind }) }, "All of them")], list);
}

/** A form with a file. `optionsOf` turns its other values into the upload's query. */
function uploadForm({ path, fileLabel, limit, draft, optionsOf }, ...content) {
  async function submit(values) {
    const { file, labels } = values;
    const options = { filename: file.name, label: labelQuery(labels), ...optionsOf(values) };
    await requireSendable(file, limit);
    const [job] = await createJobs([[url(path, options), file]]);
    // The next upload starts from a blank form. These values return only if asked for by job.
    drafts.delete(draft);
    drafts.set(job.id, Object.fromEntries(Object.entries(values).filter(([, value]) => value)));
    await navigate(`/jobs/${job.id}/report`);
  }
  const file = textField("file", { label: fileLabel, type: "file", required: true });
  return form({ submit, draft }, file, content);
}

/** Both faults would otherwise look like a lost connection. */
async function requireSendable(file, limit) {
  const refuse = (detail) => new Problem({ detail, field: "file" });
  if (file.size > limit) throw refuse(`The file is past the limit of ${format.bytes(limit)}.`);
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw refuse("The file has changed or moved since it was chosen. Choose it again.");
  }
}

function whereQuery(puzzle, values) {
  return Object.entries(whereIn(puzzle, values)).map(
    ([name, ends]) => `${name}=${ends.join("..")}`,
  );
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
