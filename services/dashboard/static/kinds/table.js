// The kinds of job. Lists and pages ask this table, and know no kind by name. A kind has:
//
//   unit                   what its `done` and `total` count
//   scope(job)             what a job without a file or sizes is about
//   report(job, visit)     resolves to the report page's `{ report, verdict, details, downloads }`
//   followUp(job)          optional: the `label` and `request` of a job that may come next
//   remedy(job)            optional: what to do about a job that failed

import { read } from "../core/api.js";
import { outcomeNotice } from "../parts/status.js";
import { grade } from "./grade.js";
import { judge } from "./judge.js";
import { audit, solve } from "./sweep.js";

export const KINDS = { solve, audit, grade, judge };

/** A kind that has no entry yet still gets its verdict and its download. */
const PLAIN = {
  unit: "instance",
  scope: () => "",
  async report({ id }, { signal }) {
    const report = await read(`/v1/jobs/${id}/report`, signal);
    return { report, verdict: outcomeNotice(report.verdict) };
  },
};

export const kindOf = (job) => KINDS[job.kind] ?? PLAIN;
