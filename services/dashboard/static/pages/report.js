// What a job has found, so far or in the end.

import { read, save } from "../core/api.js";
import { h, patch, replace } from "../core/dom.js";
import * as format from "../core/format.js";
import { poll } from "../core/polling.js";
import { kindOf } from "../kinds/table.js";
import { downloadButton } from "../parts/forms.js";
import { doneOfTotal, isOpen, jobHeader, scope, timeWorked } from "../parts/jobs.js";
import { card, facts } from "../parts/layout.js";
import { notice } from "../parts/status.js";

export async function reportPage({ id, ...visit }) {
  const [header, findings] = [h("div.stack"), h("div.stack")];
  let shownFor = null;

  await poll(visit.signal, async () => {
    const job = await read(`/v1/jobs/${id}`, visit.signal);
    patch(header, jobHeader(job, "Report"));
    // A report can be large, and changes only when its job does.
    const situation = String([job.state, job.done]);
    if (situation !== shownFor) replace(findings, await findingsOf(job, visit).catch(withheld));
    shownFor = situation;
    return isOpen(job);
  });
  return [header, findings];
}

async function findingsOf(job, visit) {
  const { report, verdict, details, downloads } = await kindOf(job).report(job, visit);
  const whole = report && downloadButton("Report (JSON)", async () => saveReport(job, report));
  return [
    h("div.verdict", verdict, h("div.actions", downloads, whole)),
    details,
    card("The job", record(job)),
  ];
}

function withheld(error) {
  if (error.code !== "forbidden") throw error;
  return notice("info", "This report is private", error.message);
}

/** With the job's own fields, the file says what was asked for, when, and how far it got. */
function saveReport({ id, ...job }, report) {
  const content = { ...job, ...report, downloaded_at: new Date() };
  const name = `${job.kind}-${job.puzzle}-${job.created_at.slice(0, 10)}-${id}.json`;
  save(new Blob([JSON.stringify(content, null, 2)]), name);
}

function record(job) {
  const when = (timestamp) => timestamp && format.exactMoment(timestamp);
  return facts({
    Covers: scope(job),
    State: `${format.words(job.state)}, ${doneOfTotal(job)}`,
    "Submitted by": job.submitted_by,
    Created: when(job.created_at),
    Started: when(job.started_at),
    Finished: when(job.finished_at),
    "Time worked": timeWorked(job),
    "Solver version": job.solver_version,
    "Validator version": job.validator_version,
  });
}
