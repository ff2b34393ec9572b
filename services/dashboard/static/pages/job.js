// A job's two pages: its progress, and its report.

import { url } from "../core/address.js";
import { read, save, toJson } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { puzzleOf } from "../core/puzzles.js";
import { keepFresh } from "../core/refresh.js";
import { may } from "../core/session.js";
import { explainFailure } from "../core/wording.js";
import { downloadButton } from "../parts/forms.js";
import {
  doneOfTotal,
  isOpen,
  jobHeader,
  scope,
  shareDone,
  STATE_LABELS,
  timeWorked,
} from "../parts/jobs.js";
import { card, facts, figures, Pager, progressBar, subject, table, tabs } from "../parts/layout.js";
import { badge, notice, outcomeNotice } from "../parts/status.js";
import { kindOf } from "../reports/kinds.js";

const PAGE_SIZE = 20;
const LONG_SECONDS = 60;
const OUTCOMES = { running: "Running", committed: "Done", failed: "Failed", stopped: "Stopped" };

export async function progressPage({ id, query, signal }) {
  const page = h("div.stack");
  const pager = new Pager("attempts", query);
  const readAttempts = (filter) => read(url(`/v1/jobs/${id}/attempts`, filter), signal);
  const reportLink = () => h("a", { href: `/jobs/${id}/report` }, "Read the report");

  await keepFresh(signal, async () => {
    const job = await read(`/v1/jobs/${id}`, signal);
    const [attempts, failed] = await Promise.all([
      readAttempts({ outcome: query.outcome, cursor: pager.cursor, limit: PAGE_SIZE }),
      readAttempts({ outcome: "failed", limit: 1 }),
    ]);
    patch(
      page,
      jobHeader(job, "Progress"),
      job.verdict && outcomeNotice(job, reportLink()),
      h("div.stack", !job.error && failed.items.map(failedAttemptNotice)),
      h("div.job-progress", progressFigures(job)),
      sampleHint(job),
      subject(attemptsCard(job, attempts, pager)),
    );
    return isOpen(job);
  });
  return page;
}

/** An error is worth seeing even if it is pages down the list, and a later attempt succeeded. */
function failedAttemptNotice({ shard, error }) {
  return notice("warning", `An attempt at shard ${shard} failed`, explainFailure(error));
}

function progressFigures(job) {
  const share = shareDone(job);
  return figures(
    ["Progress", format.percent(share), [doneOfTotal(job), progressBar(share, "Progress")]],
    ["Rate", format.rate(job.rate), `${kindOf(job).unit}s, on average`],
    ["Time left", format.duration(job.eta_seconds), job.eta_seconds !== null && "estimated"],
    ["Time worked", timeWorked(job), job.started_at ? "without waits and stops" : "not started"],
  );
}

function sampleHint(job) {
  const puzzle = puzzleOf(job);
  const isLong = job.eta_seconds > LONG_SECONDS && job.kind === "solve" && !job.sampled;
  if (!(isLong && puzzle.offersSamples && may("submit"))) return null;
  const form = h("a", { href: url("/jobs/new", { puzzle: puzzle.id }) }, "start a job");
  const advice = ["For a quick look, ", form, " with a sample size. It runs beside this one."];
  return notice("info", "This job tries every instance", advice);
}

function attemptsCard(job, attempts, pager) {
  const chosen = pager.query.outcome;
  const tab = ([outcome, text]) => [text, url(`/jobs/${job.id}`, { outcome }), outcome === chosen];
  const columns = {
    Shard: ({ shard }) => shard,
    Attempt: ({ attempt }) => attempt,
    Outcome: ({ outcome, error }) => [
      badge(outcome, OUTCOMES[outcome]),
      error && h("small.error", explainFailure(error)),
    ],
    Worker: ({ worker }) => h("code", worker),
    // A grading's shard is planned before its rows have been counted.
    [`#${format.words(kindOf(job).unit)}s`]: ({ instances }) =>
      instances ? format.number(instances) : "–",
    "#Time": format.elapsed,
  };
  return card(
    ["Shard attempts", tabs("Outcome", [[undefined, "All"], ...Object.entries(OUTCOMES)].map(tab))],
    table(attempts.items, columns, chosen ? "None." : "No shard has been started."),
    pager.links(attempts),
  );
}

export async function reportPage({ id, ...visit }) {
  const [header, findings] = [h("div.stack"), h("div.stack")];
  let shownFor = null;

  await keepFresh(visit.signal, async (revision) => {
    const job = await read(`/v1/jobs/${id}`, visit.signal);
    // A report can be large, so it is read again only on a sign of change.
    const situation = String([job.state, job.done, job.total, job.needs_attention, revision]);
    if (situation !== shownFor) patch(findings, await findingsOf(job, visit).catch(privateNotice));
    patch(header, jobHeader(job, "Report"));
    shownFor = situation;
    return isOpen(job);
  });
  return [header, findings];
}

async function findingsOf(job, visit) {
  const { report, verdict, details, downloads } = await kindOf(job).report(job, visit);
  const saveIt = async () => saveReport(job, report);
  const whole = report && downloadButton("button", "Report (JSON)", saveIt);
  return [
    h("div.verdict", verdict, h("div.actions", downloads, whole)),
    h("div.stack", details),
    card("The job", jobFacts(job, report)),
  ];
}

function privateNotice(error) {
  if (error.code !== "forbidden") throw error;
  return notice("info", "This report is private", "Only its submitter and admins may see it.");
}

/** With the job's own fields, the file says what was asked for, when, and how far it got. */
function saveReport(job, report) {
  const { id, ...fields } = job;
  const content = { ...fields, covers: covers(job, report), ...report, downloaded_at: new Date() };
  const name = `${job.kind}-${job.puzzle}-${job.created_at.slice(0, 10)}-${id}.json`;
  save(new Blob([toJson(content, 2)]), name);
}

/** A job without a range learns what it covers only as it runs, so its report has the bounds. */
function covers(job, report) {
  const bounds = (job.stored || job.damaged) && report?.covered;
  return bounds ? `${scope(job)}, within ${puzzleOf(job).describeBounds(bounds)}` : scope(job);
}

function jobFacts(job, report) {
  const when = (timestamp) => timestamp && format.exactMoment(timestamp);
  return facts({
    Covers: covers(job, report),
    State: `${STATE_LABELS[job.state]}, ${doneOfTotal(job)}`,
    "Submitted by": job.submitted_by,
    Created: when(job.created_at),
    Started: when(job.started_at),
    Ended: when(job.finished_at),
    "Time worked": timeWorked(job),
    "Solver version": job.solver_version,
    "Validator version": job.validator_version,
  });
}
