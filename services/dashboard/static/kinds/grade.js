// Gradings, which replay every answer in an uploaded file.

import { url } from "../core/address.js";
import { download, read } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { failureColumns, listCard, reasonsCard, refutedNotice } from "../parts/failures.js";
import { downloadButton } from "../parts/forms.js";
import { card, facts, figures, table } from "../parts/layout.js";
import { pager } from "../parts/pager.js";
import { notice, outcomeNotice } from "../parts/status.js";

const { count, number } = format;
const LISTED_STUDENTS = 500;
const PAGE_SIZE = 20;
const FIELDS = { "--name-column": "Name columns", "--encoding": "Encoding", "--sheet": "Sheet" };

export const grade = { unit: "row", scope: () => "A file of answers", report: gradeReport, remedy };

async function gradeReport(job, visit) {
  if (job.state !== "succeeded") {
    return { verdict: notice("info", "No grades", "They appear once the whole file is read.") };
  }
  const report = await read(`/v1/jobs/${job.id}/report`, visit.signal);
  const { verdict, accepted, rejected, unproven, duplicates, missing } = report;
  const who = report.students.length ? { Name: nameOf } : {};
  const instance = ({ params }) => format.instance(params);
  const details = [
    refutedNotice(report),
    figures(
      ["Accepted", number(accepted), "valid answers, repeats too"],
      ["Rejected", number(rejected), "wrong or unreadable"],
      unproven > 0 && ["Unproven", number(unproven), "empty, with no proof"],
      ["Duplicates", number(duplicates), "graded as well"],
      report.range_required
        ? ["Missing", number(missing), "required, but without a row"]
        : ["Missing", "Not checked", "no range was required"],
    ),
    studentsCard(report),
    rejected > 0 && (await rejectedCard(job, who, visit)),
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
      readingCard(report),
    ),
  ];
  const results = url(`/v1/jobs/${job.id}/results`, { excel: true });
  const saveResults = () => download(results, `results-${job.id}.csv`);
  const downloads = downloadButton("Results (CSV)", saveResults);
  return { report, verdict: outcomeNotice(verdict, conclusion(report)), details, downloads };
}

function conclusion({ accepted, rejected, unproven, missing }) {
  const lack = missing > 0 ? `, and ${count(missing, "required answer")} missing` : "";
  return `${number(accepted)} of ${count(accepted + rejected + unproven, "row")} accepted${lack}.`;
}

function nameOf({ name }) {
  return name || h("span.muted", "No name");
}

function studentsCard({ students, range_required }) {
  return listCard("By student", students.slice(0, LISTED_STUDENTS), students.length, {
    Name: nameOf,
    "#Instances solved": ({ solved }) => (solved === null ? "–" : number(solved)),
    "#Accepted": ({ accepted }) => number(accepted),
    "#Rejected": ({ rejected }) => number(rejected),
    "#Duplicates": ({ duplicates }) => number(duplicates),
    ...(range_required && { "#Missing": ({ missing }) => number(missing) }),
  });
}

async function rejectedCard(job, who, { query, signal }) {
  const filter = { cursor: query.cursor, limit: PAGE_SIZE };
  const page = await read(url(`/v1/jobs/${job.id}/rejections`, filter), signal);
  const { items, total } = page;
  const columns = {
    Line: ({ line }) => line,
    ...who,
    ...failureColumns((row) => `/jobs/${job.id}/rejections/${row.number}`),
  };
  const [from, to] = [0, -1].map((end) => number(items.at(end)?.number + 1));
  const place = h("span.muted", items.length > 0 && `${from} to ${to} of ${number(total)}`);
  const content = [table(items, columns, "None."), pager(query, page)];
  return h("div", { "data-subject": true }, card(["Rejected rows", place], content));
}

function readingCard({ filename, encoding, sheet, name_columns, students }) {
  const unnamed = students.length ? null : "None: the file counts as one person’s";
  return card(
    "How the file was read",
    facts({
      File: filename,
      Encoding: encoding,
      Sheet: sheet,
      "Name columns": name_columns.join(", ") || unnamed,
    }),
  );
}

/** The reader's messages name the command's options, which are fields of the form here. */
function remedy({ puzzle, error }) {
  const option = Object.keys(FIELDS).find((flag) => error.includes(flag));
  const text = option ? `Upload it again, with “${FIELDS[option]}” filled in` : "Upload another";
  return h("a", { href: url("/grade", { puzzle }) }, text);
}
