// A job wherever it appears: its name, its state, what can be done with it, and lists of jobs.

import { pathOf, url } from "../core/address.js";
import { post, remove } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { puzzleOf } from "../core/puzzles.js";
import { navigate, returnTo } from "../core/router.js";
import { may, owns } from "../core/session.js";
import { kindOf } from "../reports/kinds.js";
import { withoutFlags, writeLabel } from "./fields.js";
import { actionButton, startJob } from "./forms.js";
import { actionGroup, pageHeader, progressBar, table, tabs } from "./layout.js";
import { badge, notice, outcomeBadge } from "./status.js";

export const OPEN_STATES = ["queued", "running"];

/** "Succeeded" and "failed" would be taken for verdicts. They only say how the work ended. */
export const STATE_LABELS = {
  queued: "Queued",
  running: "Running",
  succeeded: "Finished",
  failed: "Could not finish",
  cancelled: "Cancelled",
};

const WAITS = {
  paused: ["stopped", "The queue is paused"],
  no_workers: ["warning", "Waiting for a worker"],
  no_judge_workers: ["warning", "Waiting for a worker that judges"],
  version_mismatch: ["warning", "Waiting for a worker with this version"],
  broker_unreachable: ["warning", "The broker is unreachable"],
  plugin_missing: ["warning", "Waiting for a worker with the plug-in"],
  compiling: ["active", "Compiling"],
  workers_starting: ["active", "Starting"],
};

export const isOpen = (job) => OPEN_STATES.includes(job.state);

const waitOf = ({ code }) => WAITS[code] ?? ["warning", format.words(code)];

/** Why a job does not move, from its `waiting`. */
export const waitingNotice = (waiting) => notice(...waitOf(waiting), waiting.message);

export function errorNotice(job, ...more) {
  return notice("bad", "The job could not finish", withoutFlags(job.error), ...more);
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
      jobActions(job, "button"),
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
    State: (job) => [jobBadge(job), job.waiting && h("small", waitOf(job.waiting)[1])],
    Progress: (job) => [progressBar(shareDone(job), "Progress"), h("small", doneOfTotal(job))],
    "#Created": (job) => [
      format.moment(job.created_at),
      job.submitted_by && h("small", `by ${job.submitted_by}`),
    ],
  };
  const details = {
    "#Worked": timeWorked,
    "#Actions": (job) => actionGroup(jobActions(job, "button.small")),
  };
  return table(jobs, brief ? columns : { ...columns, ...details }, whenEmpty);
}

/** By count, so that it agrees with `doneOfTotal`. The API's `progress` goes by cost. */
export const shareDone = ({ done, total, progress }) => (total ? done / total : progress);

/** A job that reads a file knows its total only at the end. */
export function doneOfTotal(job) {
  const { unit } = kindOf(job);
  if (!job.total) return format.count(job.done, unit);
  return `${format.number(job.done)} of ${format.count(job.total, unit)}`;
}

export const timeWorked = (job) => format.duration(job.started_at ? job.active_seconds : null);

/** What the job is about: its file, and its instance or its range. */
export function scope(job) {
  const puzzle = puzzleOf(job);
  const bounds = puzzle.describeRangeOf(job);
  const sample = bounds ? `${bounds}, sampled` : "Standard range, sampled";
  const range = job.sampled ? sample : bounds;
  const parts = [job.filename, job.instance ? puzzle.describe(job.instance) : range];
  const named = parts.filter(Boolean).join(", ") || kindOf(job).scope(job);
  return named + (job.force ? ", solved again" : "");
}

function title(job) {
  return `${format.words(job.kind)} · ${puzzleOf(job).name}`;
}

function labels(job) {
  const link = (label) => h("a.label", { href: url("/jobs", { labels: label }) }, label);
  return h(
    "span",
    Object.entries(job.labels).map((pair) => [" ", link(writeLabel(pair))]),
  );
}

/** A job that ran to its end is known by what it found. */
function jobBadge(job) {
  return job.verdict ? outcomeBadge(job) : badge(job.state, STATE_LABELS[job.state]);
}

/** Delete comes last, where Cancel was. It asks first, so a stray second tap does no harm. */
function jobActions(job, selector) {
  const button = (label, act) => actionButton(selector, `${label}-${job.id}`, label, act);
  const command = (name) => button(format.words(name), () => post(`/v1/jobs/${job.id}/${name}`));
  if (isOpen(job)) return owns(job) && command("cancel");

  const next = job.state === "succeeded" && may("submit") && kindOf(job).followUp?.(job);
  return [
    next && button(next.label, () => startJob({ puzzle: job.puzzle, ...next.request })),
    owns(job) && [
      job.state !== "succeeded" && command("retry"),
      job.needs_attention && command("dismiss"),
      button("Delete", () => deleteJob(job)),
    ],
  ];
}

async function deleteJob(job) {
  const question = `Delete “${title(job)}” (${scope(job)})?`;
  if (!confirm(`${question} ${kindOf(job).lostWithIt} That cannot be undone.`)) return;
  await remove(`/v1/jobs/${job.id}`);
  if (pathOf().startsWith(`/jobs/${job.id}`)) await navigate(returnTo("/jobs").href);
}
