// A puzzle's card on the overview: what is stored of it, and its status.

import { url } from "../core/address.js";
import { read } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { may } from "../core/session.js";
import { mendButton, storedCount } from "../reports/sweep.js";
import { coverageMap } from "./coverage.js";
import { actionButton, startJob } from "./forms.js";
import { jobBadge } from "./jobs.js";
import { card, facts } from "./layout.js";
import { badge, notice } from "./status.js";

const { count, number, sum } = format;

export class Panel {
  /** Of the standard range. A claim that is only asserted is served, but does not count. */
  verified = 0;
  isFinished = true;
  /** Whether all of the standard range is stored. Otherwise a passed status says that it is not. */
  #isWhole = false;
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
      patch(this.#health, held && health(held, this.#isWhole));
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
    this.#noteProgress(
      served,
      sizes.some(({ state }) => state === "stale"),
    );
  }

  /** The store does not say which instances a sample would draw, so one is never finished. */
  #noteProgress(served, isStale) {
    this.#isWhole = this.instances !== null && served >= this.instances;
    this.isFinished = this.#isWhole && !isStale;
  }

  async #refreshSummary(held, signal) {
    const { id, domain } = this.puzzle;
    const filter = { puzzle: id, kind: "solve", state: ["succeeded", "failed"], limit: 200 };
    const ended = (await read(url("/v1/jobs", filter), signal)).items;
    const sample = ended.find((job) => job.sampled);
    // A range that takes a walk to count is counted only by a job.
    this.instances ??= ended.find((job) => exhausted(this.puzzle, job))?.total ?? null;
    const served = held.solved + held.impossible + held.asserted;
    this.verified = held.solved + held.impossible;
    this.#noteProgress(served, held.stale > 0);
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

/** Whether a job has tried the whole range of the puzzle as it is today. */
function exhausted({ domain, solver_version, validator_version }, job) {
  const isStandard = ([name, bounds]) => String(bounds) === String(domain.where[name]);
  return (
    job.state === "succeeded" &&
    !(job.sampled || job.instance || job.damaged) &&
    job.solver_version === solver_version &&
    job.validator_version === validator_version &&
    Object.entries(job.where).every(isStandard)
  );
}

function reportLink({ id, total, finished_at }) {
  const text = `${count(total, "instance")}, ${format.moment(finished_at)}`;
  return h("a", { href: `/jobs/${id}/report` }, text);
}

/** The server decides the status, and says what it rests on. */
function health(held, isWhole) {
  const { puzzle, status, basis, failed, damaged, has_damage, last_audit: audit } = held;
  if (!status && !storedCount(held)) return h("p", basis);
  const faults = [failed > damaged && "wrong", has_damage && "damaged"].filter(Boolean);
  const passed = isWhole ? "passed" : "passed on a part";
  const labels = { failed: `${faults.join(" and ")} results`, passed };
  const label = labels[status] ?? status ?? "not audited";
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
