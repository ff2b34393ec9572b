// The whole system at a glance: what is verified, how fast, and who is working on what.

import { url } from "../core/address.js";
import { post, read } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { catalogue, loadPuzzles } from "../core/puzzles.js";
import { keepFresh } from "../core/refresh.js";
import { reload } from "../core/router.js";
import { may } from "../core/session.js";
import { coverageLegend, coverageMap } from "../parts/coverage.js";
import { actionButton, startJob, submitJobs } from "../parts/forms.js";
import { jobBadge, jobTable, OPEN_STATES, waitingNotice } from "../parts/jobs.js";
import { card, facts, figures, pageHeader, progressBar, table } from "../parts/layout.js";
import { badge, notice } from "../parts/status.js";
import { Throughput } from "../parts/throughput.js";
import { mendButton, storedCount } from "../reports/sweep.js";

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

/** One puzzle: what is stored of it, and its status. */
class Panel {
  /** Of the standard range. A claim that is only asserted is served, but does not count. */
  verified = 0;
  isFinished = true;
  isEmpty = true;
  #share = h("span.muted");
  #summary = h("div");
  #health = h("div.audit");
  #map;

  constructor(puzzle) {
    this.puzzle = puzzle;
    this.instances = puzzle.domain.instances;
    this.#map = puzzle.isGrid ? coverageMap(puzzle) : null;
    const title = h("a", { href: puzzle.answerUrl(), title: puzzle.rules }, puzzle.name);
    this.element = card([title, this.#share], this.#map?.element ?? this.#summary, this.#health);
  }

  /** A plug-in that has stopped working spoils its own panel only. */
  async refresh(store, situation, signal) {
    const held = store.items.find((item) => item.puzzle === this.puzzle.id);
    try {
      if (held)
        await (this.#map ? this.#refreshMap(held, signal) : this.#refreshSummary(held, signal));
      this.isEmpty = !held || !storedCount(held);
      const share = `${number(this.verified)} of ${number(this.instances)}`;
      patch(
        this.#share,
        this.instances ? share : this.puzzle.domain.sampled && "Too many to try them all",
      );
      patch(this.#health, held && health(held));
    } catch (error) {
      if (!error.code) throw error;
      patch(this.#health, notice("warning", "It cannot be shown", error.message));
    }
    this.situation = situation;
  }

  async #refreshMap({ asserted }, signal) {
    const sizes = await this.#map.refresh(signal);
    const served = sum(sizes.map((size) => size.verified));
    this.verified = Math.max(0, served - asserted);
    this.isFinished = served >= this.instances && !sizes.some(({ state }) => state === "stale");
  }

  /** The store does not say which instances a sample would draw, so one is never finished. */
  async #refreshSummary(held, signal) {
    const { id, domain } = this.puzzle;
    const filter = { puzzle: id, kind: "solve", state: ["succeeded", "failed"], limit: 200 };
    const ended = (await read(url("/v1/jobs", filter), signal)).items;
    const sample = ended.find((job) => job.sampled);
    const served = held.solved + held.impossible + held.asserted;
    this.verified = held.solved + held.impossible;
    this.isFinished = !held.stale && this.instances !== null && served >= this.instances;
    const ifAny = (value) => (value ? number(value) : null);
    const counts = facts({
      Range: this.puzzle.describeBounds(domain.where),
      Solved: number(held.solved),
      "Proved impossible": number(held.impossible),
      "Asserted impossible": ifAny(held.asserted),
      Unproven: ifAny(held.unproven),
      Wrong: ifAny(held.failed - held.damaged),
      Damaged: ifAny(held.damaged),
      Stale: ifAny(held.stale),
      "Last sample": sample && [jobBadge(sample), h("small", reportLink(sample))],
    });
    patch(this.#summary, counts);
  }
}

function reportLink({ id, total, finished_at }) {
  const text = `${count(total, "instance")}, ${format.moment(finished_at)}`;
  return h("a", { href: `/jobs/${id}/report` }, text);
}

/** The server decides the status, and says what it rests on. */
function health(held) {
  const { puzzle, status, basis, failed, damaged, has_damage, last_audit: audit } = held;
  if (!status && !storedCount(held)) return h("p", basis);
  const faults = [failed > damaged && "wrong", has_damage && "damaged"].filter(Boolean);
  const label = status === "failed" ? `${faults.join(" and ")} results` : (status ?? "not audited");
  const auditAll = () => startJob({ puzzle, kind: "audit", stored: true });
  const needsAudit = (!status || (status === "incomplete" && held.stale > 0)) && may("submit");
  return [
    h(
      "p",
      badge(status ?? "idle", format.words(label)),
      has_damage && mendButton(puzzle),
      needsAudit && actionButton("button.small", `audit-${puzzle}`, "Audit it all", auditAll),
    ),
    h("p", basis),
    audit && h("p", "Last audit:", reportLink(audit)),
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
  const counted = panels.filter((panel) => panel.instances);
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
