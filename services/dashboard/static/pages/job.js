// One job as it runs: progress, rate, time left, and every attempt at its shards.

import { url } from "../core/address.js";
import { read } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { poll } from "../core/polling.js";
import { kindOf } from "../kinds/table.js";
import { doneOfTotal, isOpen, jobHeader, shareDone, timeWorked } from "../parts/jobs.js";
import { card, figures, progressBar, table, tabs } from "../parts/layout.js";
import { pager } from "../parts/pager.js";
import { badge, notice, toneOf } from "../parts/status.js";

const PAGE_SIZE = 20;
const OUTCOMES = ["running", "committed", "failed", "stopped"];

export async function jobPage({ id, query, signal }) {
  const page = h("div.stack");
  const { outcome, cursor } = query;
  const readAttempts = (filter) => read(url(`/v1/jobs/${id}/attempts`, filter), signal);

  await poll(signal, async () => {
    const job = await read(`/v1/jobs/${id}`, signal);
    const [attempts, failed] = await Promise.all([
      readAttempts({ outcome, cursor, limit: PAGE_SIZE }),
      readAttempts({ outcome: "failed", limit: 1 }),
    ]);
    patch(
      page,
      jobHeader(job, "Progress"),
      h("div.stack", job.verdict && conclusion(job), !job.error && failed.items.map(setback)),
      h("div.job-progress", progress(job)),
      h("div", { "data-subject": true }, attemptsCard(job, attempts, query)),
    );
    return isOpen(job);
  });
  return page;
}

function conclusion({ id, verdict }) {
  const link = h("a", { href: `/jobs/${id}/report` }, "Read the report");
  return notice(toneOf(verdict), `Finished. Verdict: ${verdict}`, link);
}

/** An error is worth seeing even when it is pages down the list, and a later attempt made good. */
function setback({ shard, error }) {
  return notice("warning", `An attempt at shard ${shard} failed`, error);
}

function progress(job) {
  const share = shareDone(job);
  const pace = "allowing for larger grids";
  return figures(
    ["Progress", format.percent(share), [doneOfTotal(job), progressBar(share, "Progress")]],
    ["Rate", format.rate(job.rate), `${kindOf(job).unit}s, on average`],
    ["Time left", format.duration(job.eta_seconds), job.eta_seconds !== null && pace],
    ["Time worked", timeWorked(job), job.started_at ? "without waits and stops" : "not started"],
  );
}

function attemptsCard(job, attempts, query) {
  const filter = (outcome) => [
    format.words(outcome ?? "all"),
    url(`/jobs/${job.id}`, { outcome }),
    outcome === query.outcome,
  ];
  const columns = {
    Shard: ({ shard }) => shard,
    Attempt: ({ attempt }) => attempt,
    Outcome: ({ outcome, error }) => [badge(outcome), error && h("small.error", error)],
    Worker: ({ worker }) => h("code", worker),
    // A grading's shard is planned before its rows have been counted.
    [`#${format.words(kindOf(job).unit)}s`]: ({ instances }) =>
      instances ? format.number(instances) : "–",
    "#Time": format.elapsed,
  };
  return card(
    ["Shard attempts", tabs("Outcome", [undefined, ...OUTCOMES].map(filter))],
    table(attempts.items, columns, query.outcome ? "None." : "No shard has been started."),
    pager(query, attempts),
  );
}
