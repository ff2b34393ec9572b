// A job wherever it appears: its name, its state, what can be done with it, and lists of jobs.

import { pathOf, url } from "../core/address.js";
import { post, remove } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { puzzleOf } from "../core/puzzles.js";
import { navigate, returnTo } from "../core/router.js";
import { may, owns } from "../core/session.js";
import { explainFailure } from "../core/wording.js";
import { kindOf } from "../reports/kinds.js";
import { writeLabel } from "./fields.js";
import { actionButton, startJob } from "./forms.js";
import { actionGroup, pageHeader, progressBar, table, tabs } from "./layout.js";
import { badge, notice, outcomeBadge, toast } from "./status.js";

export const OPEN_STATES = ["queued", "running"];

/** "Succeeded" and "failed" would be taken for verdicts. They only say how the work ended. */
export const STATE_LABELS = {
  queued: "Queued",
  running: "Running",
  succeeded: "Finished",
  failed: "Could not finish",
  cancelled: "Cancelled",
};

const START_ONE = "The job will begin once the server’s operator starts one.";
/** A tone and a headline. A third entry stands in for a message that advises a command. */
const WAITS = {
  paused: ["stopped", "The queue is paused", "Jobs are accepted, and wait until it is resumed."],
  no_workers: ["warning", "Waiting for a worker", `No workers are running. ${START_ONE}`],
  no_judge_workers: ["warning", "Waiting for a worker that judges", START_ONE],
  version_mismatch: ["warning", "Waiting for a worker with this version"],
  broker_unreachable: ["warning", "The broker is unreachable"],
  plugin_missing: ["warning", "Waiting for a worker with the plug-in"],
  compiling: ["active", "Compiling"],
  planning: ["active", "Planning"],
  workers_starting: ["active", "Starting"],
};

export const isOpen = (job) => OPEN_STATES.includes(job.state);

const waitOf = ({ code }) => WAITS[code] ?? ["warning", format.words(code)];

/** Why a job does not move, from its `waiting`. */
export function waitingNotice(waiting) {
  const [tone, headline, message = waiting.message] = waitOf(waiting);
  return notice(
    tone,
    headline,
    message,
    resumeButton(waiting, "button", "resume", "Resume the queue"),
  );
}

function resumeButton({ code }, ...look) {
  return code === "paused" && may("admin") && actionButton(...look, () => post("/v1/queue/resume"));
}

function waitingNote({ id, waiting }) {
  const resume = resumeButton(waiting, "button.link", `resume-${id}`, "Resume it");
  return h("small", waitOf(waiting)[1], resume && [". ", resume]);
}

export function errorNotice(job, ...more) {
  return notice("bad", "The job could not finish", explainFailure(job.error), ...more);
}

/** The top of a job's pages, with the reason if it has failed or cannot move. */
export function jobHeader(job, currentTab) {
  const submitter = job.submitted_by ? ` by ${job.submitted_by}` : "";
  const subtitle = ` ${scope(job)} · ${format.moment(job.created_at)}${submitter} · `;
  const pages = { Progress: `/jobs/${job.id}`, Report: `/jobs/${job.id}/report` };
  const tab = ([text, path]) => [text, returnTo(path).href, text === currentTab];
  return [
    pageHeader(
      title(job),
      [jobBadge(job), subtitle, h("code", job.id), labels(job)],
      jobActions(job),
    ),
    tabs("Job", Object.entries(pages).map(tab)),
    h(
      "div.stack",
      { role: "status" },
      job.waiting && waitingNotice(job.waiting),
      job.error && failureNotice(job, currentTab),
    ),
  ];
}

function failureNotice(job, currentTab) {
  if (!kindOf(job).explainsFailure) return errorNotice(job);
  const link = h("a", { href: `/jobs/${job.id}/report` }, "See why, and what to do about it");
  return currentTab !== "Report" && notice("bad", "The job could not finish", link);
}

export function jobTable(jobs, whenEmpty, { brief = false } = {}) {
  const columns = {
    Job: (job) => [
      h("a.title", { id: `job-${job.id}`, href: `/jobs/${job.id}` }, title(job)),
      h("small", scope(job), labels(job)),
    ],
    State: (job) => [jobBadge(job), job.waiting && waitingNote(job)],
    Progress: (job) => [
      progressBar(shareDone(job), "Progress"),
      h("small", doneOfTotal(job), timeLeft(job)),
    ],
    "#Created": (job) => [
      format.moment(job.created_at),
      job.submitted_by && h("small", `by ${job.submitted_by}`),
    ],
  };
  const details = {
    "#Worked": timeWorked,
    "#Actions": (job) => actionGroup(jobActions(job, { isInList: true })),
  };
  return table(jobs, brief ? columns : { ...columns, ...details }, whenEmpty);
}

/** By count, so that it agrees with `doneOfTotal`. The API's `progress` goes by cost. */
export const shareDone = ({ done, total, progress }) => (total ? done / total : progress);

/** A job has no total until a worker has planned it, or has read its file to the end. */
export function doneOfTotal(job) {
  const { unit } = kindOf(job);
  if (!job.total && !job.done && isOpen(job)) return "Not counted yet";
  if (!job.total) return format.count(job.done, unit);
  return `${format.number(job.done)} of ${format.count(job.total, unit)}`;
}

const timeLeft = ({ eta_seconds }) => eta_seconds >= 10 && `, ${format.duration(eta_seconds)} left`;

export const timeWorked = (job) => format.duration(job.started_at ? job.active_seconds : null);

/** What the job is about: its file, and its instance or its range. */
export function scope(job) {
  const puzzle = puzzleOf(job);
  const bounds = puzzle.describeRangeOf(job);
  const sample = bounds ? `${bounds}, sampled` : "Standard range, sampled";
  const range = job.sampled && !job.stored ? sample : bounds;
  const parts = [job.filename, job.instance ? puzzle.describe(job.instance) : range];
  const named = parts.filter(Boolean).join(", ") || kindOf(job).scope(job);
  return named + (job.force ? ", solved again" : "");
}

function title(job) {
  return `${format.words(job.kind)} · ${puzzleOf(job).name}`;
}

function fullName(job) {
  const details = [scope(job), ...Object.entries(job.labels).map(writeLabel), job.id];
  return `“${title(job)}” (${details.join(", ")})`;
}

function labels(job) {
  const link = (label) => h("a.label", { href: url("/jobs", { labels: label }) }, label);
  return h(
    "span",
    Object.entries(job.labels).map((pair) => [" ", link(writeLabel(pair))]),
  );
}

/** A job that ran to its end is known by what it found. */
export function jobBadge(job) {
  return job.verdict ? outcomeBadge(job) : badge(job.state, STATE_LABELS[job.state]);
}

/** Delete comes last, where Cancel was. It asks first, so a stray second tap does no harm. */
function jobActions(job, { isInList = false } = {}) {
  const selector = isInList ? "button.small" : "button";
  const button = (label, act) => actionButton(selector, `${label}-${job.id}`, label, act);
  const command = (name) => button(format.words(name), () => post(`/v1/jobs/${job.id}/${name}`));
  // A row may have moved just before it was pressed, so a list says which job would stop.
  const cancel = async () =>
    (!isInList || confirm(`Cancel ${fullName(job)}?`)) && post(`/v1/jobs/${job.id}/cancel`);
  if (isOpen(job)) return owns(job) && button("Cancel", cancel);

  const next = job.state === "succeeded" && may("submit") && kindOf(job).followUp?.(job);
  return [
    next && button(next.label, () => startJob({ puzzle: job.puzzle, ...next.request })),
    owns(job) && [
      job.state !== "succeeded" && command("retry"),
      job.needs_attention && command("dismiss"),
      job.backs_results ? refusedDelete(selector) : button("Delete", () => deleteJob(job)),
    ],
  ];
}

function refusedDelete(selector) {
  const title = "This job is kept, since its report is the evidence for results that are stored.";
  return h(selector, { title, "aria-disabled": "true", onclick: () => toast(title) }, "Delete");
}

async function deleteJob(job) {
  const question = `Delete ${fullName(job)}?`;
  if (!confirm(`${question} ${kindOf(job).lostWithIt} That cannot be undone.`)) return;
  await remove(`/v1/jobs/${job.id}`);
  if (pathOf().startsWith(`/jobs/${job.id}`)) await navigate(returnTo("/jobs").href);
}
