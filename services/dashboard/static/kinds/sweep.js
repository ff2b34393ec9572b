// Solve and audit jobs, which sweep over sizes and share one report.

import { read } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { answerUrl } from "../core/puzzles.js";
import { damageCard } from "../parts/damage.js";
import { failuresCard, listCard } from "../parts/failures.js";
import { icon } from "../parts/icons.js";
import { card, facts, figures } from "../parts/layout.js";
import { outcomeNotice } from "../parts/status.js";

const { count, duration, number } = format;

export const solve = {
  unit: "instance",
  scope: () => "Damaged results",
  report: sweepReport,
  followUp({ instance, R, C }) {
    const scope = instance ? { instance } : R ? { R, C } : { stored: true };
    return { label: "Audit", request: { kind: "audit", ...scope } };
  },
};

export const audit = { unit: "instance", scope: () => "Everything stored", report: sweepReport };

async function sweepReport(job, visit) {
  const report = await read(`/v1/jobs/${job.id}/report`, visit.signal);
  const unproven = report.unproven > 0 && `${number(report.unproven)} of them unproven`;
  const answerLink = (params) =>
    h("a", { href: answerUrl(job.puzzle, params) }, format.instance(params));
  const details = [
    figures(
      ["Expected", number(report.expected), `${number(report.reused)} reused`],
      ["Solved", number(report.solved), "checked by the validator"],
      ["Impossible", number(report.impossible), "each with a checked proof"],
      ["Failed", number(report.failed), "never served"],
      ["Missing", number(report.missing), unproven || "without a verified result"],
    ),
    report.damaged.length > 0 && (await damageCard(report, visit)),
    failuresCard(job, report.failures, report.failed),
    listCard("Results that changed", report.changes, report.changed, { Instance: answerLink }),
    h("div.halves", card("What was checked, and how", checks(report)), provenance(report)),
  ];
  return { report, verdict: outcomeNotice(report.verdict, conclusion(report)), details };
}

function conclusion({ verdict, expected, failed, missing }) {
  const all = count(expected, "instance");
  if (!expected) return "Nothing is stored, so nothing was checked.";
  if (verdict === "passed") return `${number(expected)} of ${all} verified, and none failed.`;
  if (verdict === "failed") return `${number(failed)} of ${all} failed verification.`;
  return `No verified result for ${number(missing)} of ${all}.`;
}

function checks({ checks }) {
  if (!checks.length) return h("p.empty", "Nothing has been checked.");
  return h("ul.checks", checks.map((sentence) => h("li", icon("tick"), sentence)));
}

function provenance({ digest, timings, standard_covered, standard_instances }) {
  const share = `${number(standard_covered)} of ${number(standard_instances)}`;
  return card(
    "Coverage and timings",
    facts({
      "Of the standard domain": standard_covered === null ? null : share,
      Digest: h("code", digest),
      Queued: duration(timings.queued_seconds),
      "Summed over workers": duration(timings.worker_seconds),
    }),
  );
}
