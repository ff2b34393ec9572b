// The step between choosing a class's file and grading it: its first rows, a role for each column,
// and the students that result. The server does all the reading, exactly as it will for the grades.

import { url } from "../core/address.js";
import { post } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { field } from "./fields.js";
import { table } from "./layout.js";
import { notice } from "./status.js";
import { requireSendable } from "./uploads.js";

const { count, number } = format;
const FIRST_STUDENTS = 10;
// No parameter can have these names.
const [IGNORED, STUDENT] = ["(ignored)", "(student)"];
const NO_CHOICES = { columns: {}, name_columns: [], unnamed: "", sheet: "" };
const UNNAMED = [
  ["", "Choose"],
  ["above", "Belongs to the name above it"],
  ["apart", "Is graded as nobody’s"],
];
/** What to do about each cause of a refusal. */
const ADVICE = {
  column: "Give those roles to the right columns below.",
  name_column: "Give the role “Student” to the columns that tell the students apart.",
  unnamed: "Say whose such a row is, or give the role “Student” to other columns.",
  sheet: "Choose the sheet.",
};

export class ImportStep {
  element = h("div.stack", { onchange: ({ target }) => this.#change(target) });
  /** The roles that were picked by hand, latest last. A role returns if its new column drops it. */
  #picked = new Map();
  /** The choices, the columns and the name columns as they were before any role was picked. */
  #base = {};
  #sheets = [];
  #reading = new AbortController();
  #pending = null;
  #showsEveryone = false;
  #file;
  #encoding;
  #shown;

  /** `onChoice` is told whenever `choices` has changed. `otherPuzzleLink` makes a link of an id. */
  constructor(puzzle, choices, { onChoice, otherPuzzleLink }) {
    Object.assign(this, { puzzle, onChoice, otherPuzzleLink });
    this.#startWith(choices);
  }

  /** Choices that were made for one file must not silence the questions about another. */
  forget() {
    this.#startWith({});
    this.#sheets = [];
  }

  read(file = this.#file, encoding = this.#encoding) {
    [this.#file, this.#encoding] = [file, encoding];
    this.#reading.abort();
    const { signal } = (this.#reading = new AbortController());
    this.element.ariaBusy = "true";
    this.#pending = this.#preview(signal)
      .catch((error) => ({ error }))
      .then((shown) => {
        if (signal.aborted) return;
        [this.#shown, this.#pending, this.element.ariaBusy] = [shown, null, null];
        this.#draw();
      });
  }

  /** The query that grades the file as it is shown. It throws while a question is open. */
  async settled() {
    const wasSeen = !this.#pending;
    while (this.#pending) await this.#pending;
    const { preview, doubt } = this.#shown;
    if (preview?.refusal) throw new Error(preview.refusal.message);
    if (doubt && !wasSeen) throw new Error("Check the students above, and then grade the file.");
    return this.#query(doubt?.suggested);
  }

  #startWith(choices) {
    this.choices = { ...NO_CHOICES, ...choices };
    this.#base = { choices: this.choices };
    this.#picked.clear();
  }

  #query(name_column = this.choices.name_columns) {
    const { columns, unnamed, sheet } = this.choices;
    const column = Object.entries(columns).map((pair) => pair.join("="));
    return { column, name_column, unnamed, sheet, encoding: this.#encoding };
  }

  /** If the names are in doubt, the file is read again with the columns that the server suggests. */
  async #preview(signal) {
    if (!this.#file?.name) return {};
    await requireSendable(this.#file, this.puzzle.limits.max_upload_bytes);
    const path = `/v1/puzzles/${this.puzzle.id}/gradings/preview`;
    const ask = (names) => post(url(path, this.#query(names)), this.#file, { signal });
    const first = await ask();
    const doubt = first.refusal?.suggested.length ? first.refusal : null;
    // A suggestion may have more columns than a query can hold. Its question then stays open.
    const preview = doubt ? await ask(doubt.suggested).catch(() => first) : first;
    if (!this.#picked.size) this.#base.columns = preview.columns;
    if (this.choices.name_columns === this.#base.choices.name_columns) {
      this.#base.names = preview.name_columns;
    }
    if (preview.refusal?.field === "sheet") this.#sheets = preview.refusal.options;
    return { preview, doubt };
  }

  #change({ id, value, dataset: { heading } }) {
    if (id === "sheet") this.#startWith({ sheet: value });
    else if (id === "unnamed") this.choices = { ...this.choices, unnamed: value };
    else this.#pick(heading, value);
    this.onChoice();
    this.read();
  }

  #pick(heading, role) {
    const [picked, { choices, columns: found, names }] = [this.#picked, this.#base];
    picked.delete(heading);
    if (role !== IGNORED || [...names, ...Object.values(found)].includes(heading)) {
      picked.set(heading, role);
    }
    const columns = { ...choices.columns };
    for (const [role, heading] of Object.entries(found)) {
      if (picked.has(heading)) columns[role] = "";
    }
    for (const [heading, role] of picked) {
      if (![IGNORED, STUDENT].includes(role)) columns[role] = heading;
    }
    const isName = (each) => (picked.has(each) ? picked.get(each) === STUDENT : names.includes(each));
    const chosen = [...new Set([...names, ...picked.keys()])].filter(isName);
    // Names that were left as found stay the server's, so that it goes on checking them.
    const isAsFound = chosen.length === names.length && names.every(isName);
    const name_columns = isAsFound ? choices.name_columns : chosen.length ? chosen : ["none"];
    this.choices = { ...this.choices, columns, name_columns };
  }

  #draw() {
    const { preview, doubt, error } = this.#shown;
    patch(
      this.element,
      h(
        "div.stack",
        { role: "status" },
        error && notice("warning", "The file cannot be shown", error.message),
        preview && this.#notice(preview, doubt),
      ),
      preview && this.#questions(preview),
      preview?.headings.length > 0 && this.#columns(preview),
      preview?.students && this.#students(preview),
    );
    // A list that is kept shows what was last picked in it, whatever its options now say.
    for (const list of this.element.querySelectorAll("select")) list.value = list.dataset.value;
  }

  #notice({ refusal, differences, students, headings }, doubt) {
    if (refusal) {
      const links = refusal.field === "puzzle" && refusal.options.map(this.otherPuzzleLink);
      const advice = links ? h("span.actions", links) : ADVICE[refusal.field];
      return notice("bad", "The file cannot be graded yet", refusal.message, advice);
    }
    if (doubt) {
      const advice =
        "So every column in which they differ now has the role “Student”. " +
        "Take it from those that name nobody, such as a time or a comment.";
      return notice("warning", "Check who the students are", doubt.message, advice);
    }
    if (students) return differencesNotice(students, differences);
    const tooLong = "It can still be graded, and its students are checked then.";
    return headings.length > 0 && notice("info", "Only the file’s beginning was read", tooLong);
  }

  #questions({ refusal, sheet: read }) {
    const { sheet, unnamed } = this.choices;
    const sheets = [...new Set([...this.#sheets, sheet, read])].filter(Boolean);
    const sheetOptions = [["", "The one with answers"], ...sheets.map((name) => [name, name])];
    const fields = [
      (this.#sheets.length > 0 || sheet) && field("Sheet", list({ id: "sheet" }, sheetOptions, sheet)),
      (unnamed || refusal?.field === "unnamed") &&
        field("A row without a name", list({ id: "unnamed" }, UNNAMED, unnamed)),
    ];
    return fields.some(Boolean) && h("div.fields", fields);
  }

  /** The file's columns run down the page, so that all their roles are in sight at once. */
  #columns({ headings, columns, name_columns, rows }) {
    const roles = [
      [IGNORED, "Ignored"],
      [STUDENT, "Student"],
      ...this.puzzle.parameters.map((name) => [name, name]),
      ["answer", "Answer"],
    ];
    const roleOf = (heading) =>
      Object.keys(columns).find((role) => columns[role] === heading) ??
      (name_columns.includes(heading) ? STUDENT : IGNORED);
    const roleList = (heading, index) => {
      const attributes = { id: `role-${index}`, "aria-label": `Role of ${heading}` };
      return list({ ...attributes, "data-heading": heading }, roles, roleOf(heading));
    };
    const cellOf = (cells) => (heading) => {
      const text = Object.hasOwn(cells, heading) && cells[heading];
      return h(roleOf(heading) === IGNORED ? "small.muted" : "small", text);
    };
    // JSON may have several rows on one line, and the padding keeps their titles distinct.
    const lines = rows.map(({ line, cells }, n) => [`Line ${line}`.padEnd(10 + n), cellOf(cells)]);
    const name = (heading) => h("small", h("strong", heading));
    const specs = { Column: name, Role: roleList, ...Object.fromEntries(lines) };
    return h("div.stack", { id: "columns" }, h("h3", "Columns"), table(headings, specs));
  }

  #students({ students }) {
    if (!students.some(({ name }) => name)) {
      const rows = count(students[0].rows, "row");
      return h("p", { id: "students" }, `No column names a student, so this is one person’s ${rows}.`);
    }
    const shown = this.#showsEveryone ? students : students.slice(0, FIRST_STUDENTS);
    const toggle = () => {
      this.#showsEveryone = !this.#showsEveryone;
      this.#draw();
    };
    const label = this.#showsEveryone ? "Show fewer" : `Show all ${number(students.length)}`;
    return h(
      "div.stack",
      { id: "students" },
      h("h3", count(students.filter(({ name }) => name).length, "student")),
      table(shown, { ...whoColumns(students), "#Rows": ({ rows }) => number(rows) }),
      students.length > FIRST_STUDENTS &&
        h("div.actions", h("button.small", { type: "button", onclick: toggle }, label)),
    );
  }
}

function list(attributes, options, value) {
  const choices = options.map(([value, text]) => h("option", { value }, text));
  return h("select", { ...attributes, "data-value": value }, choices);
}

export const nameOf = ({ name }) => name || h("span.muted", "No name");

/** The columns of a table that say who each student is. */
export function whoColumns(students, name = nameOf) {
  const hasAccounts = students.some(({ name, account }) => account && account !== name);
  return { Name: name, ...(hasAccounts && { Account: ({ account }) => h("small", account) }) };
}

/** Where every student has an account, other columns are expected to differ. */
export function differencesNotice(students, differences) {
  if (!differences.length) return null;
  if (students.length > 0 && students.every(({ account }) => account)) {
    const columns = differences.map(({ column }) => `“${column}”`).join(", ");
    const ignored = `One student’s rows differ in these columns, which are ignored: ${columns}.`;
    return notice("info", "The students are told apart by their accounts", ignored);
  }
  const quoted = (cell) => (cell ? `“${cell}”` : "nothing");
  const example = ({ column, name, lines, cells }) =>
    h(
      "span",
      `“${column}” has ${cells.map(quoted).join(" and ")} on lines ${lines.join(" and ")}`,
      name ? `, both under ${name}.` : ".",
    );
  const risk = "If that tells two students apart, they can pass on each other’s answers.";
  const headline = "One student’s rows differ in a column that is ignored";
  return notice("warning", headline, ...differences.map(example), risk);
}
