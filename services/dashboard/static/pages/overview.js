// The whole system at a glance: what is verified, how fast, and who is working on what.

import { url } from "../core/address.js";
import { post, read } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { catalogue, loadPuzzles } from "../core/puzzles.js";
import { keepFresh } from "../core/refresh.js";
import { reload } from "../core/router.js";
import { may } from "../core/session.js";
import { coverageLegend } from "../parts/coverage.js";
import { actionButton, submitJobs } from "../parts/forms.js";
import { jobTable, OPEN_STATES, waitingNotice } from "../parts/jobs.js";
import { card, figures, pageHeader, progressBar, table } from "../parts/layout.js";
import { Panel } from "../parts/panel.js";
import { badge, notice } from "../parts/status.js";
import { Throughput } from "../parts/throughput.js";

const { count, number, sum } = format;
const RECENT_JOBS = 5;
const QUIET_MS = 20_000;

export async function overviewPage({ signal }) {
  const { puzzles, unavailable } = catalogue;
  const panels = puzzles.map((puzzle) => new Panel(puzzle));
  const throughput = new Throughput();
  const [headline, activity] = [h("div.stack"), h("div.wide-and-narrow")];
  const readJobs = async (filter) => (await read(url("/v1/jobs", filter), signal)).items;
  let isFirstRound = true;

  /** The store costs the server far more than a list of jobs, so it waits for a sign of change. */
  async function refreshPanels(jobs, revision) {
    const period = Math.floor(performance.now() / QUIET_MS);
    const situationOf = ({ puzzle }) => {
      const own = jobs.filter((job) => job.puzzle === puzzle.id);
      return String([period, revision, own.map(({ id, state, done }) => [id, state, done])]);
    };
    const changed = panels.filter((panel) => panel.situation !== situationOf(panel));
    if (!changed.length) return;
    if (!isFirstRound && (await loadPuzzles(signal))) return reload(scrollY);
    isFirstRound = false;
    const store = await read("/v1/store", signal);
    await Promise.all(changed.map((panel) => panel.refresh(store, situationOf(panel), signal)));
  }

  await keepFresh(signal, async (revision) => {
    const [queue, recent, open] = await Promise.all([
      read("/v1/workers", signal),
      readJobs({ limit: RECENT_JOBS }),
      readJobs({ state: OPEN_STATES, limit: 200 }),
    ]);
    const jobs = [...recent, ...open.filter((job) => !recent.some(({ id }) => id === job.id))];
    throughput.record(jobs);
    await refreshPanels(jobs, revision);
    patch(
      headline,
      header(panels, queue, open),
      h("div.stack", { role: "status" }, queueNotices(queue, open)),
      figures(
        verifiedFigure(panels),
        throughputFigure(throughput, open, recent),
        queueFigure(queue, open),
        workersFigure(queue),
      ),
    );
    patch(activity, recentJobsCard(recent), workersCard(queue, puzzles));
    return open.length > 0;
  });

  const [grids, others] = [true, false].map((isGrid) =>
    panels.filter(({ puzzle }) => puzzle.isGrid === isGrid).map((panel) => panel.element),
  );
  return [
    headline,
    Object.entries(unavailable).map(([id, why]) => notice("warning", `${id} is unavailable`, why)),
    h("div.maps", grids),
    coverageLegend(puzzles),
    others.length > 0 && h("div.maps", others),
    activity,
  ];
}

function header(panels, { paused }, open) {
  const isBeingSolved = ({ id }) => open.some((job) => job.kind === "solve" && job.puzzle === id);
  const rest = panels.filter((panel) => !panel.isFinished && !isBeingSolved(panel.puzzle));
  const isEmpty = panels.every((panel) => panel.isEmpty);
  const label = rest.length === panels.length && isEmpty ? "everything" : "the rest";
  const precompute = () => submitJobs(rest.map(({ puzzle }) => ({ puzzle: puzzle.id })));
  const pause = () => post("/v1/queue/pause");
  return pageHeader(
    "Overview",
    isEmpty
      ? "Nothing is stored yet. Solve and verify the instances, and watch the maps fill in."
      : "What is stored of each puzzle. Every answer was replayed before it was stored.",
    may("admin") && !paused && actionButton("button", "pause", "Pause the queue", pause),
    may("submit") &&
      rest.length > 0 &&
      actionButton("button.primary", "precompute", `Precompute ${label}`, precompute),
  );
}

/** What holds up the queue, even if no job is waiting, and anything else that holds up a job. */
function queueNotices({ paused, broker_error }, open) {
  const reasons = [
    ...open.map((job) => job.waiting),
    paused && { code: "paused" },
    broker_error && { code: "broker_unreachable", message: broker_error },
  ];
  const byCode = new Map(reasons.filter(Boolean).map((reason) => [reason.code, reason]));
  return [...byCode.values()].map(waitingNotice);
}

/** A puzzle with too many instances to try them all is left out. */
function verifiedFigure(panels) {
  const counted = panels.filter((panel) => panel.instances && !panel.puzzle.domain.sampled);
  const verified = sum(counted.map((panel) => panel.verified));
  const instances = sum(counted.map((panel) => Number(panel.instances)));
  const share = verified / instances;
  const note = `${format.percent(share)} of ${count(instances, "instance")}`;
  return ["Verified", number(verified), [note, progressBar(share, "Share verified")]];
}

function throughputFigure(throughput, open, recent) {
  if (open.length) {
    return ["Throughput", format.rate(throughput.rate), ["instances", throughput.sparkline()]];
  }
  const last = recent.find((job) => job.rate !== null);
  return ["Throughput", "Idle", last ? `last job: ${format.rate(last.rate)}` : "no work so far"];
}

function queueFigure({ waiting_shards, running_shards }, open) {
  const note = `${number(running_shards)} running · ${count(open.length, "open job")}`;
  return ["Queue", count(waiting_shards, "shard"), note];
}

function workersFigure({ items }) {
  const busy = items.filter(({ state }) => state === "busy").length;
  return ["Workers", number(items.length), items.length ? `${busy} busy` : "none is running"];
}

function recentJobsCard(jobs) {
  const attention = h("a", { href: "/jobs?state=attention" }, "Needs attention");
  const heading = ["Recent jobs", h("div.links", attention, h("a", { href: "/jobs" }, "All jobs"))];
  return card(heading, jobTable(jobs, "No jobs so far.", { brief: true }));
}

function workersCard({ items }, puzzles) {
  const columns = {
    Worker: (worker) => [
      `Process ${worker.pid}`,
      h("small", worker.host, worker.judges && " · judges"),
      puzzles.map((puzzle) => versionWarning(puzzle, worker.versions[puzzle.id])),
    ],
    State: ({ state, job, shard }) => [
      badge(state),
      job && h("small", h("a", { href: `/jobs/${job}` }, `Shard ${shard}`)),
    ],
  };
  return card("Workers", table(items, columns, "No workers are running."));
}

/** A worker takes no job for a puzzle of which it has other versions than the API. */
function versionWarning(puzzle, workersVersions) {
  const text = (it) => `solver ${it.solver_version}, validator ${it.validator_version}`;
  if (!workersVersions || text(workersVersions) === text(puzzle)) return null;
  return h("small.error", `${puzzle.name}: ${text(workersVersions)}. The API has ${text(puzzle)}.`);
}
