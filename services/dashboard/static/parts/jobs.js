// A job wherever it appears: its name, its state, what can be done with it, and lists of jobs.

import { url } from "../core/address.js";
import { write } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { may, owns } from "../core/session.js";
import { kindOf } from "../kinds/table.js";
import { actionButton, startJob } from "./forms.js";
import { pageHeader, progressBar, table, tabs } from "./layout.js";
import { badge, notice } from "./status.js";

export const OPEN_STATES = ["queued", "running"];

const OBSTACLES = {
  no_workers: ["warning", "Waiting for a worker"],
  no_judge_workers: ["warning", "Waiting for a worker that judges"],
  version_mismatch: ["warning", "Waiting for a worker with this version"],
  broker_unreachable: ["warning", "Waiting for the broker"],
  plugin_missing: ["warning", "Waiting for a worker with the plug-in"],
  compiling: ["active", "Compiling"],
  workers_starting: ["active", "Starting"],
};

export const isOpen = (job) => OPEN_STATES.includes(job.state);

/** Why a job does not move, from its `waiting`. */
export function obstacleNotice({ code, message }) {
  return notice(...(OBSTACLES[code] ?? ["warning", format.words(code)]), message);
}

/** The top of a job's pages, with the reason if it has failed or cannot move. */
export function jobHeader(job, currentTab) {
  const submitter = job.submitted_by ? ` by ${job.submitted_by}` : "";
  const subtitle = ` ${scope(job)} · ${format.moment(job.created_at)}${submitter} · `;
  const pages = { Progress: `/jobs/${job.id}`, Report: `/jobs/${job.id}/report` };
  return [
    pageHeader(
      title(job),
      [jobBadge(job), subtitle, h("code", job.id), labels(job)],
      jobActions(job, "button"),
    ),
    tabs("Job", Object.entries(pages).map(([text, href]) => [text, href, text === currentTab])),
    h(
      "div.stack",
      { role: "status" },
      job.waiting && obstacleNotice(job.waiting),
      job.error && notice("bad", "The job failed", job.error, kindOf(job).remedy?.(job)),
    ),
  ];
}

export function jobTable(jobs, whenEmpty, { brief = false } = {}) {
  const columns = {
    Job: (job) => [
      h("a.title", { id: `job-${job.id}`, href: `/jobs/${job.id}` }, title(job)),
      h("small", scope(job), labels(job)),
    ],
    State: (job) => [
      jobBadge(job),
      job.waiting && h("small", OBSTACLES[job.waiting.code]?.[1] ?? format.words(job.waiting.code)),
    ],
    Progress: (job) => [progressBar(shareDone(job), "Progress"), h("small", doneOfTotal(job))],
    "#Created": (job) => [
      format.moment(job.created_at),
      job.submitted_by && h("small", `by ${job.submitted_by}`),
    ],
  };
  const details = {
    "#Worked": timeWorked,
    "#Actions": (job) => h("div.actions", jobActions(job, "button.small")),
  };
  return table(jobs, brief ? columns : { ...columns, ...details }, whenEmpty);
}

/** By count, so that it agrees with `doneOfTotal`. The API's `progress` weighs large grids more. */
export const shareDone = ({ done, total, progress }) => (total ? done / total : progress);

/** A job that reads a file knows its total only at the end. */
export function doneOfTotal(job) {
  const { unit } = kindOf(job);
  if (!job.total) return format.count(job.done, unit);
  return `${format.number(job.done)} of ${format.count(job.total, unit)}`;
}

export const timeWorked = (job) => format.duration(job.started_at ? job.active_seconds : null);

/** What the job is about: its file, and its instance or its sizes. */
export function scope(job) {
  const sizes = job.instance ? format.instance(job.instance) : job.R && format.sizes(job);
  const named = [job.filename, sizes, job.force && "forced"].filter(Boolean).join(", ");
  return named || kindOf(job).scope(job);
}

function title(job) {
  return `${format.words(job.kind)} · ${format.words(job.puzzle)}`;
}

function labels(job) {
  return Object.entries(job.labels)
    .map((pair) => pair.join("="))
    .map((label) => [" ", h("a.label", { href: url("/jobs", { label }) }, label)]);
}

/** A job that ran to its end is known by what it found. */
function jobBadge({ state, verdict }) {
  if (verdict === "failed") return badge(verdict, "Found failures");
  return badge(verdict ?? state);
}

function jobActions(job, selector) {
  // One id for all of them keeps the focus in place when Cancel turns into Retry.
  const button = (name, act) => actionButton(selector, { id: `act-${job.id}`, name }, name, act);
  if (job.state === "succeeded") {
    const next = may("submit") && kindOf(job).followUp?.(job);
    return next && button(next.label, () => startJob({ puzzle: job.puzzle, ...next.request }));
  }
  if (!owns(job)) return null;
  if (isOpen(job)) return button("Cancel", () => write(`/v1/jobs/${job.id}/cancel`));
  return button("Retry", () => write(`/v1/jobs/${job.id}/retry`));
}
