// Solve and audit jobs, which sweep over instances and share one report.

import { read } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { puzzleOf } from "../core/puzzles.js";
import { may } from "../core/session.js";
import { explain } from "../core/wording.js";
import { answerLinks } from "../parts/coverage.js";
import { actionButton, startJob } from "../parts/forms.js";
import { card, facts, figures, Pager, subject } from "../parts/layout.js";
import { badge, outcomeNotice } from "../parts/status.js";
import { failuresCard, listCard, scopeNote, unprovedFigures } from "../parts/verdicts.js";
import { sampleTable } from "./sample.js";

const { count, duration, number } = format;
const DAMAGED_PER_PAGE = 300;
const STORED_AS = ["solved", "impossible", "asserted", "failed", "unproven", "stale"];

export const audit = {
  unit: "instance",
  lostWithIt: "Its report is deleted. No stored result rests on it.",
  report: sweepReport,
  scope({ stored, damaged }) {
    if (stored) return "Everything stored";
    return damaged ? "Damaged results" : "All instances";
  },
};

export const solve = {
  ...audit,
  followUp({ instance, R, C, where, sampled, damaged }) {
    const range = sampled || damaged ? { stored: true } : { R, C, where };
    return { label: "Audit", request: { kind: "audit", ...(instance ? { instance } : range) } };
  },
};

/** How many results an item of `GET /v1/store` holds, in any state. */
export const storedCount = (held) => format.sum(STORED_AS.map((name) => held[name]));

export function mendButton(puzzleId) {
  const mend = () => startJob({ puzzle: puzzleId, damaged: true });
  return may("submit") && actionButton("button.small", `mend-${puzzleId}`, "Mend the damage", mend);
}

async function sweepReport(job, { query, signal }) {
  const report = await read(`/v1/jobs/${job.id}/report`, signal);
  const puzzle = puzzleOf(job);
  const result = (text) => (text === null ? "Not recorded" : h("code.result", text));
  const changeColumns = {
    Instance: ({ params }) => answerLinks(puzzle, [params]),
    Old: (difference) => result(difference.old),
    New: (difference) => result(difference.new),
  };
  const details = [
    figures(
      [
        report.sampled ? "Sampled" : "Expected",
        number(report.expected),
        `${number(report.reused)} reused`,
      ],
      ["Solved", number(report.solved), "checked by the validator"],
      ["Impossible", number(report.impossible), proofsNote(report)],
      ...unprovedFigures(report),
      ["Failed", number(report.failed), "never served"],
      ["Missing", number(report.missing), "without a verified result"],
    ),
    report.damaged.length > 0 && damageCard(puzzle, report, query),
    failuresCard(puzzle, report, report.failed),
    listCard("Results that changed", report.differences, report.changed, changeColumns),
    sampleTable(report.sample),
    h("div.halves", card("What was checked, and how", checks(report)), timingsCard(report)),
  ];
  const verdict = outcomeNotice({ ...job, ...report }, conclusion(job, report), scopeNote(report));
  return { report, verdict, details };
}

function conclusion(job, { verdict, expected, failed, missing, asserted }) {
  const all = count(expected, "instance");
  if (!expected && !job.finished_at) return "The instances are not counted yet.";
  if (!expected && !job.verdict) return "It stopped before the instances were counted.";
  if (!expected) return "There was nothing to check.";
  if (verdict === "failed") return `${number(failed)} of ${all} failed verification.`;
  if (verdict !== "passed" && !missing) return "None failed, but the sample reached too little.";
  if (verdict !== "passed") return `No verified result for ${number(missing)} of ${all}.`;
  const onTrust = asserted
    ? ` The other ${number(asserted)} are only asserted to be impossible.`
    : "";
  return `${number(expected - asserted)} of ${all} verified, and none failed.${onTrust}`;
}

function proofsNote({ proved_by_certificate: certified, proved_by_search: searched }) {
  const ways = [
    certified > 0 && `${number(certified)} by certificate`,
    searched > 0 && `${number(searched)} by search`,
  ].filter(Boolean);
  return ways.length ? `proved: ${ways.join(", ")}` : "each needs a proof";
}

function damageCard(puzzle, { damaged, damage }, query) {
  const pager = new Pager("damage", query);
  const page = pager.slice(damaged, DAMAGED_PER_PAGE);
  const since = {
    remains: mendButton(puzzle.id),
    mended: badge("verified", "Mended since"),
    deleted: badge("stopped", "Deleted since"),
  };
  const heading = [
    count(damaged.length, puzzle.isGrid ? "damaged size" : "damaged block"),
    since[damage],
  ];
  const note = !puzzle.isGrid && h("small", "Each is named by its first instance.");
  const links = h("p.damaged", answerLinks(puzzle, page.items));
  return subject(card(heading, note, links, pager.links(page)));
}

function checks({ checks }) {
  if (!checks.length) return h("p.empty", "Nothing has been checked.");
  return h(
    "ul.checks",
    checks.map((sentence) => h("li", explain(sentence))),
  );
}

function timingsCard({ digest, timings, standard_covered, standard_instances }) {
  const isCounted = standard_covered !== null && standard_instances !== null;
  const share = isCounted ? `${number(standard_covered)} of ${number(standard_instances)}` : null;
  return card(
    "Coverage and timings",
    facts({
      "Of the standard range": share,
      Digest: h("code", digest),
      Queued: duration(timings.queued_seconds),
      "Summed over workers": duration(timings.worker_seconds),
    }),
  );
}
