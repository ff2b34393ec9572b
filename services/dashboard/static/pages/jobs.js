// The list of jobs, whose filters live in the URL, and the form for a new job.

import { url } from "../core/address.js";
import { Outage, read } from "../core/api.js";
import { h, patch, prose } from "../core/dom.js";
import * as format from "../core/format.js";
import { catalogue, choosePuzzle } from "../core/puzzles.js";
import { keepFresh } from "../core/refresh.js";
import { navigate } from "../core/router.js";
import { may } from "../core/session.js";
import {
  boundsFields,
  enableWhile,
  labelQuery,
  labelsField,
  labelsIn,
  sampleFields,
  sampleIn,
  selectField,
  textField,
  whereIn,
} from "../parts/fields.js";
import { drafts, filterForm, form, startJob, submitJobs } from "../parts/forms.js";
import { isOpen, jobTable, STATE_LABELS } from "../parts/jobs.js";
import { card, pageHeader, Pager, puzzleHeader, subject } from "../parts/layout.js";
import { matchesBar } from "../parts/matches.js";
import { notice, roleNotice } from "../parts/status.js";
import { KINDS } from "../reports/kinds.js";
import { storedCount } from "../reports/sweep.js";

const PAGE_SIZE = 25;
const FILTERS = ["state", "puzzle", "kind", "labels", "submitter", "since", "until"];

/** A job that ran to its end is known by its verdict, so one list offers states and verdicts. */
const STATES = {
  attention: ["Needs attention", { attention: true }],
  queued: [STATE_LABELS.queued, { state: "queued" }],
  running: [STATE_LABELS.running, { state: "running" }],
  passed: ["Passed", { verdict: "passed" }],
  failures: ["Found failures", { verdict: "failed" }],
  incomplete: ["Incomplete", { verdict: "incomplete" }],
  failed: [STATE_LABELS.failed, { state: "failed" }],
  cancelled: [STATE_LABELS.cancelled, { state: "cancelled" }],
};

const AUDIT_STORED = { kind: "audit", stored: true };
const TASKS = {
  solve: { label: "Solve what is missing", request: { kind: "solve" }, hasRange: true },
  force: {
    label: "Solve everything again",
    request: { kind: "solve", force: true },
    hasRange: true,
  },
  audit: { label: "Audit this range", request: { kind: "audit" }, hasRange: true },
  puzzle: { label: "Audit this puzzle’s stored results", request: AUDIT_STORED },
  stored: { label: "Audit every puzzle’s stored results", request: AUDIT_STORED, isForAll: true },
};

export async function jobsPage({ query, signal }) {
  const isFiltered = FILTERS.some((name) => query[name]);
  const whenEmpty = isFiltered ? "No jobs match these filters." : "No jobs so far.";
  const pager = new Pager("jobs", query);
  const list = subject();
  let [shown, shownRevision] = [[], null];

  await keepFresh(signal, async (revision) => {
    const filter = apiFilter(query);
    const [page, matches] = await Promise.all([
      read(url("/v1/jobs", { ...filter, cursor: pager.cursor, limit: PAGE_SIZE }), signal),
      matchesBar(filter, isFiltered, signal),
    ]);
    // While the visitor aims at a row, none comes or goes unless they have done something.
    const isAiming = revision === shownRevision && list.querySelector("tbody:hover");
    shown = isAiming ? await renewed(shown, page.items, signal) : page.items;
    shownRevision = revision;
    patch(list, matches, jobTable(shown, whenEmpty), pager.links(page));
    return page.items.some(isOpen);
  }).catch((error) => {
    if (error instanceof Outage) throw error;
    // A filter that is refused must stay on the page, to be corrected.
    patch(list, notice("bad", error.message));
  });

  const newJob = h(
    "a.button.primary",
    { href: url("/jobs/new", { puzzle: query.puzzle }) },
    "New job",
  );
  const clear = isFiltered && h("a", { href: "/jobs" }, "Clear the filters");
  return [
    pageHeader(
      "Jobs",
      "Everything that was solved, audited, graded or judged.",
      may("submit") && newJob,
    ),
    card(["History", clear], filters(query), list),
  ];
}

/** The same jobs as they are now. One that has been deleted stays as it was. */
function renewed(jobs, known, signal) {
  const renew = (job) =>
    known.find(({ id }) => id === job.id) ?? read(`/v1/jobs/${job.id}`, signal).catch(() => job);
  return Promise.all(jobs.map(renew));
}

function apiFilter({ puzzle, kind, state, labels, submitter, since, until }) {
  const local = (day, time) => day && new Date(`${day}T${time}`).toJSON();
  return {
    puzzle,
    kind,
    ...STATES[state]?.[1],
    label: labelQuery(labels),
    submitted_by: submitter?.trim(),
    since: local(since, "00:00"),
    until: local(until, "23:59:59.999"),
  };
}

function filters(query) {
  const choice = (name, options) =>
    selectField(name, [["", "Any"], ...options], { label: format.words(name) });
  const withWords = (id) => [id, format.words(id)];
  const puzzles = [...catalogue.puzzles.map(({ id }) => id), ...Object.keys(catalogue.unavailable)];
  return filterForm(
    query,
    choice(
      "state",
      Object.entries(STATES).map(([value, [label]]) => [value, label]),
    ),
    choice("puzzle", [...new Set([...puzzles, query.puzzle].filter(Boolean))].map(withWords)),
    choice("kind", Object.keys(KINDS).map(withWords)),
    textField("submitter", { label: "Submitted by" }),
    textField("since", { label: "From", type: "date" }),
    textField("until", { label: "Until", type: "date" }),
    labelsField(),
    h("button", { id: "filter" }, "Filter"),
  );
}

export function newJobPage({ query, signal }) {
  const puzzle = choosePuzzle(query);
  const subtitle = "Solving verifies and stores answers. An audit replays what is stored.";
  const header = puzzleHeader("New job", puzzle, subtitle);
  if (!may("submit")) return [header, roleNotice("submit")];
  const draft = `job ${puzzle.id}`;

  async function submit(values) {
    const { request, hasRange, isForAll } = TASKS[values.task];
    const common = { ...request, labels: Object.fromEntries(labelsIn(values.labels)) };
    const range = hasRange && { where: whereIn(puzzle, values), ...sampleIn(values) };
    if (isForAll) await startForEveryPuzzle(common, signal);
    else await startJob({ ...common, puzzle: puzzle.id, ...range });
    drafts.delete(draft);
  }

  const tasks = Object.entries(TASKS).map(([id, { label }]) => [id, label]);
  const range = h("fieldset", h("div.fields", boundsFields(puzzle)), sampleFields(puzzle));
  const entry = form(
    { submit, draft },
    selectField("task", tasks, { label: "Task" }),
    range,
    labelsField(),
    h("button.primary", "Start job"),
  );
  enableWhile(entry, range, () => TASKS[entry.elements.task.value].hasRange);
  return [
    header,
    h("div.wide-and-narrow", card("What to do", entry), card("Rules", h("p", prose(puzzle.rules)))),
  ];
}

/** A store need not hold every puzzle, so those of which it holds nothing are left out. */
async function startForEveryPuzzle(request, signal) {
  const held = (await read("/v1/store", signal)).items.filter(storedCount);
  if (!held.length) throw new Error("Nothing is stored, so there is nothing to audit.");
  await submitJobs(held.map(({ puzzle }) => ({ ...request, puzzle })));
  await navigate(`/jobs?kind=${request.kind}`);
}
