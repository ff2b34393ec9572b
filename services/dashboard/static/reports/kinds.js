// The kinds of job. Lists and pages ask this table, and know no kind by name. A kind has:
//
//   unit                   what its `done` and `total` count
//   lostWithIt             a sentence on what deleting a job destroys
//   scope(job)             what a job without a file or a range is about
//   report(job, visit)     resolves to the report page's `{ report, verdict, details, downloads }`
//   followUp(job)          optional: the `label` and `request` of a job that may come next
//   explainsFailure        optional: its report page says why a job could not finish

import { grade } from "./grade.js";
import { judge } from "./judge.js";
import { audit, solve } from "./sweep.js";

export const KINDS = { solve, audit, grade, judge };

export const kindOf = (job) => KINDS[job.kind];
