// The whole system at a glance: what is verified, how fast, and who is working on what.

import { url } from "../core/address.js";
import { read, write } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { poll } from "../core/polling.js";
import { may } from "../core/session.js";
import { coverageLegend } from "../parts/coverage.js";
import { actionButton } from "../parts/forms.js";
import { jobTable, obstacleNotice, OPEN_STATES } from "../parts/jobs.js";
import { card, figures, pageHeader, progressBar } from "../parts/layout.js";
import { puzzlePanel } from "../parts/puzzle-panel.js";
import { notice } from "../parts/status.js";
import { Throughput } from "../parts/throughput.js";
import { workersCard } from "../parts/workers.js";

const { count, number, sum } = format;
const RECENT_JOBS = 5;
const QUIET_MS = 20_000;

export async function overviewPage({ signal }) {
  const { items: puzzles, unavailable } = await read("/v1/puzzles", signal);
  const panels = puzzles.map(puzzlePanel);
  const throughput = new Throughput();
  const [headline, activity] = [h("div.stack"), h("div.wide-and-narrow")];
  const drawnFor = new Map();

  /** The store costs the server far more than a job list, so it waits for a sign of change. */
  async function refreshPanels(jobs) {
    const period = Math.floor(performance.now() / QUIET_MS);
    const situationOf = ({ puzzle }) => {
      const own = jobs.filter((job) => job.puzzle === puzzle.id);
      return String([period, own.map(({ id, state, done }) => [id, state, done])]);
    };
    const changed = panels.filter((panel) => drawnFor.get(panel) !== situationOf(panel));
    if (!changed.length) return;
    const store = await read("/v1/store", signal);
    await Promise.all(changed.map((panel) => panel.refresh(store, signal)));
    for (const panel of changed) drawnFor.set(panel, situationOf(panel));
  }

  await poll(signal, async () => {
    const [fleet, { items: recent }, { items: open }] = await Promise.all([
      read("/v1/workers", signal),
      read(url("/v1/jobs", { kind: "any", limit: RECENT_JOBS }), signal),
      read(url("/v1/jobs", { kind: "any", state: OPEN_STATES, limit: 200 }), signal),
    ]);
    const jobs = [...recent, ...open.filter((job) => !recent.some(({ id }) => id === job.id))];
    throughput.record(jobs);
    await refreshPanels(jobs);

    const obstacles = new Map(open.map(({ waiting }) => [waiting?.message, waiting]));
    patch(
      headline,
      header(panels, open),
      figures(
        verifiedFigure(panels),
        throughputFigure(throughput, open, recent),
        queueFigure(fleet, open),
        workersFigure(fleet),
      ),
      [...obstacles.values()].filter(Boolean).map(obstacleNotice),
    );
    patch(activity, recentJobsCard(recent), workersCard(fleet, puzzles));
    return open.length > 0;
  });

  return [
    headline,
    Object.entries(unavailable).map(([id, why]) => notice("warning", `${id} is unavailable`, why)),
    h("div.maps", panels.map((panel) => panel.element)),
    coverageLegend(),
    activity,
  ];
}

function header(panels, open) {
  const unfinished = panels.filter(
    ({ totals }) => totals.verified < totals.instances || totals.stale > 0,
  );
  const isEmpty = panels.every(({ totals }) => totals.untouched);
  const isOffered = may("submit") && unfinished.length > 0 && !open.length;
  const label = isEmpty ? "Precompute everything" : "Precompute the rest";

  async function precompute() {
    for (const { puzzle } of unfinished) await write("/v1/jobs", { puzzle: puzzle.id });
  }

  return pageHeader(
    "Overview",
    isEmpty
      ? "Nothing is stored yet. Solve and verify every instance, and watch the maps fill in."
      : "Every instance of each puzzle: solved, replayed move by move, and stored.",
    isOffered && actionButton("button.primary", {}, label, precompute),
  );
}

function verifiedFigure(panels) {
  const verified = sum(panels.map(({ totals }) => totals.verified));
  const instances = sum(panels.map(({ totals }) => totals.instances));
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
