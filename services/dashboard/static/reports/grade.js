// Gradings, which replay every answer in an uploaded file.

import { url } from "../core/address.js";
import { download, read } from "../core/api.js";
import { h, keyed } from "../core/dom.js";
import * as format from "../core/format.js";
import { puzzleOf } from "../core/puzzles.js";
import { selectField, textField } from "../parts/fields.js";
import { downloadButton, filterForm } from "../parts/forms.js";
import { differencesNotice, nameOf, whoColumns } from "../parts/import.js";
import { card, facts, figures, Pager, subject, table } from "../parts/layout.js";
import { badge, notice, outcomeNotice } from "../parts/status.js";
import {
  failureColumns,
  listCard,
  objectiveNote,
  reasonsCard,
  refutedNotice,
  scopeNote,
  unprovedFigures,
} from "../parts/verdicts.js";

const { count, number } = format;
const STUDENTS_PER_PAGE = 50;
const ROWS_PER_PAGE = 20;
const NO_RANGE = "No instance was required, so a pass only means that nothing given was wrong.";

/** In the order in which a teacher needs them. */
const MARKS = ["failed", "incomplete", "passed"];
const byName = (a, b) => a.name.localeCompare(b.name, undefined, { numeric: true });
const ORDERS = {
  "": ["Failed first", (a, b) => MARKS.indexOf(a.verdict) - MARKS.indexOf(b.verdict)],
  name: ["By name", byName],
  most: ["Most solved first", (a, b) => b.solved - a.solved],
  fewest: ["Fewest solved first", (a, b) => a.solved - b.solved],
};
/** What to offer for each cause of a refusal. */
const REMEDIES = {
  column: "Choose the columns",
  name_column: "Choose the name columns",
  unnamed: "Say whose the rows are",
  sheet: "Choose the sheet",
  encoding: "Choose the encoding",
};

export const grade = {
  unit: "row",
  lostWithIt: "Its uploaded file and its grades are deleted.",
  explainsFailure: true,
  scope: () => "A file of answers",
  report: gradeReport,
};

async function gradeReport(job, visit) {
  if (job.state === "failed") return { verdict: await refusalNotice(job, visit) };
  if (job.state !== "succeeded") {
    return { verdict: notice("info", "No grades", "They appear once the whole file is read.") };
  }
  const report = await read(`/v1/jobs/${job.id}/report`, visit.signal);
  const puzzle = puzzleOf(job);
  const student = report.students[visit.query.student];
  const details = [
    report.other_puzzle && otherPuzzleNotice(job, report.other_puzzle),
    refutedNotice(puzzle, report),
    differencesNotice(report.students, report.differences),
    await (student ? studentCard(job, student, visit) : classCards(job, report, visit)),
  ];
  const range = report.range_required ? scopeNote(report) : NO_RANGE;
  const unnamed =
    report.unnamed > 0 && `${count(report.unnamed, "row")} without a name may be any student’s.`;
  const verdict = outcomeNotice(report, conclusion(report), range, unnamed, objectiveNote(puzzle));
  const marks = () => download(`/v1/jobs/${job.id}/marks?excel=true`, `marks-${job.id}.csv`);
  const downloads = [
    downloadButton("button", "Marks (CSV)", marks),
    gradesButton(job, "button", "Grades (CSV)"),
  ];
  return { report, verdict, details, downloads };
}

async function classCards(job, report, visit) {
  const { accepted, rejected, duplicates, missing } = report;
  const who = report.students.length ? { Name: nameOf } : {};
  const instance = ({ params }) => puzzleOf(job).describe(params);
  return [
    figures(
      ["Accepted", number(accepted), "valid answers, repeats too"],
      ["Rejected", number(rejected), "wrong or unreadable"],
      ...unprovedFigures(report),
      ["Duplicates", number(duplicates), "graded as well"],
      report.range_required
        ? ["Missing", number(missing), "required, but without a row"]
        : ["Missing", "Not checked", "no range was required"],
    ),
    report.students.length > 0 && studentsCard(report, visit.query),
    rejected > 0 && subject(card("Rejected rows", await rejectedRows(job, who, visit))),
    h(
      "div.halves",
      reasonsCard(report),
      listCard("Duplicate rows", report.duplicate_rows, duplicates, {
        ...who,
        Instance: instance,
        "#Line": ({ line }) => line,
        "#First on line": ({ first_line }) => first_line,
      }),
      listCard("Missing rows", report.missing_rows, missing, { ...who, Instance: instance }),
      listCard("Skipped lines", report.skipped_rows, report.skipped, {
        Line: ({ line }) => line,
        "Taken for": ({ reason }) => format.words(reason),
        Text: ({ text }) => h("code", text),
      }),
      readingCard(job, report),
    ),
  ];
}

function conclusion({ accepted, rejected, unproven, missing, students }) {
  const lack = missing > 0 ? `, and ${count(missing, "required answer")} missing` : "";
  const total = count(accepted + rejected + unproven, "row");
  const rows = `${number(accepted)} of ${total} accepted${lack}.`;
  const passed = students.filter(({ verdict }) => verdict === "passed").length;
  return students.length
    ? `${number(passed)} of ${count(students.length, "student")} passed. ${rows}`
    : rows;
}

/** A link to the form, filled in as it was for this job. */
function againLink(job, text, puzzle = job.puzzle) {
  return h("a.button", { href: url("/grade", { puzzle, again: job.id }) }, text);
}

const asPuzzleLink = (job, puzzle) => againLink(job, `Grade it as ${format.words(puzzle)}`, puzzle);

async function refusalNotice(job, { signal }) {
  const { message, field, options } = await read(`/v1/jobs/${job.id}/refusal`, signal);
  const otherPuzzles = field === "puzzle" ? options.map((id) => asPuzzleLink(job, id)) : [];
  const links = otherPuzzles.length
    ? otherPuzzles
    : againLink(job, REMEDIES[field] ?? "Upload it again");
  return notice("bad", "The file was not graded", message, h("span.actions", links));
}

function otherPuzzleNotice(job, id) {
  const headline = `This file seems to be for ${format.words(id)}`;
  const consequence = `It was graded by the rules of ${puzzleOf(job).name}.`;
  return notice("warning", headline, consequence, asPuzzleLink(job, id));
}

/** `url` would leave out the empty name, which stands for the rows that have none. */
function nameQuery(student) {
  return student ? `&${new URLSearchParams({ name: student.name })}` : "";
}

function gradesButton(job, selector, label, student) {
  const path = `/v1/jobs/${job.id}/results?excel=true${nameQuery(student)}`;
  const filename = ["grades", student?.name, job.id].filter(Boolean).join("-");
  return downloadButton(selector, label, () => download(path, `${filename}.csv`));
}

function studentsCard({ job, students, range_required }, query) {
  const { mark, find = "", order = "" } = query;
  const sought = find.trim().toLocaleLowerCase();
  const compare = (ORDERS[order] ?? ORDERS[""])[1];
  const shown = students
    .map((student, index) => ({ ...student, index }))
    .filter(({ verdict }) => !mark || verdict === mark)
    .filter(({ name }) => name.toLocaleLowerCase().includes(sought))
    .sort((a, b) => compare(a, b) || byName(a, b));
  const pager = new Pager("students", query);
  const page = pager.slice(shown, STUDENTS_PER_PAGE);
  const hrefOf = ({ index }) =>
    url(`/jobs/${job}/report`, { ...query, "rows-page": null, student: index });
  const columns = {
    ...whoColumns(students, (student) =>
      h("a", { id: `student-${student.index}`, href: hrefOf(student) }, nameOf(student)),
    ),
    Result: ({ verdict }) => badge(verdict),
    "#Instances solved": ({ solved }) => number(solved),
    "#Accepted": ({ accepted }) => number(accepted),
    "#Rejected": ({ rejected }) => number(rejected),
    "#Duplicates": ({ duplicates }) => number(duplicates),
    ...(range_required && { "#Missing": ({ missing }) => number(missing) }),
  };

  const markOption = (verdict) => {
    const total = students.filter((student) => student.verdict === verdict).length;
    return [verdict, `${format.words(verdict)} (${number(total)})`];
  };
  const orders = Object.entries(ORDERS).map(([value, [text]]) => [value, text]);
  const filters = filterForm(
    query,
    selectField("mark", [["", "Any"], ...MARKS.map(markOption)], { label: "Result" }),
    selectField("order", orders, { label: "Order" }),
    textField("find", { label: "Name contains", type: "search" }),
    h("button", { id: "filter" }, "Filter"),
  );
  return subject(
    card(
      ["By student", h("span.muted", `${number(shown.length)} of ${number(students.length)}`)],
      keyed("filters", filters),
      table(page.items, columns, "No student matches these filters."),
      pager.links(page),
    ),
  );
}

async function studentCard(job, student, visit) {
  const { verdict, accepted, rejected, missing, missing_rows } = student;
  const everyone = { ...visit.query, student: null, "rows-page": null };
  const actions = h(
    "div.actions",
    gradesButton(job, "button.small", "Their rows (CSV)", student),
    h("a.button.small", { href: url(`/jobs/${job.id}/report`, everyone) }, "All students"),
  );
  const examples = missing_rows.map((params) => puzzleOf(job).describe(params)).join("; ");
  const lack = missing > 0 && ` ${count(missing, "required answer")} missing`;
  return subject(
    card(
      [nameOf(student), actions],
      h(
        "p",
        badge(verdict),
        ` ${count(accepted, "row")} accepted and ${number(rejected)} rejected.`,
        lack && [
          lack,
          examples && `, ${missing > missing_rows.length ? "such as" : "namely"} ${examples}`,
          ".",
        ],
      ),
      rejected > 0 && (await rejectedRows(job, {}, visit, student)),
    ),
  );
}

async function rejectedRows(job, who, { query, signal }, student) {
  const pager = new Pager("rows", query);
  const path = url(`/v1/jobs/${job.id}/rejections`, { cursor: pager.cursor, limit: ROWS_PER_PAGE });
  const page = await read(path + nameQuery(student), signal);
  const columns = {
    Line: ({ line }) => line,
    ...who,
    ...failureColumns(puzzleOf(job), (row) => `/jobs/${job.id}/rejections/${row.number}`),
  };
  return [table(page.items, columns, "None."), pager.links(page)];
}

function readingCard(job, { filename, encoding, sheet, name_columns, students }) {
  const unnamed = students.length ? null : "None: the file counts as one person’s";
  return card(
    ["How the file was read", againLink(job, "Grade it again")],
    facts({
      File: filename,
      Encoding: encoding,
      Sheet: sheet,
      "Name columns": name_columns.join(", ") || unnamed,
    }),
  );
}
