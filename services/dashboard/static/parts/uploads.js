// What the pages that send a file to be worked on share.

import { url } from "../core/address.js";
import { createJobs, Problem, read } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { keepFresh } from "../core/refresh.js";
import { navigate } from "../core/router.js";
import { labelQuery, textField, whereIn } from "./fields.js";
import { drafts, form } from "./forms.js";
import { isOpen, jobTable } from "./jobs.js";
import { card } from "./layout.js";

const RECENT_JOBS = 5;

export async function recentJobsCard(title, kind, signal) {
  const list = h("div");
  await keepFresh(signal, async () => {
    const { items } = await read(url("/v1/jobs", { kind, limit: RECENT_JOBS }), signal);
    patch(list, jobTable(items, "None so far.", { brief: true }));
    return items.some(isOpen);
  });
  return card([title, h("a", { href: url("/jobs", { kind }) }, "All of them")], list);
}

/** A form with a file. `optionsOf` turns its other values into the upload's query. */
export function uploadForm({ path, fileLabel, limit, draft, optionsOf }, ...content) {
  async function submit(values) {
    const { file, labels } = values;
    await requireSendable(file, limit);
    const more = await optionsOf(values);
    const options = { filename: file.name, label: labelQuery(labels), ...more };
    const [job] = await createJobs([[url(path, options), file]]);
    // The next upload starts from a blank form. These values return only if asked for by job.
    drafts.delete(draft);
    drafts.set(job.id, Object.fromEntries(Object.entries(values).filter(([, value]) => value)));
    await navigate(`/jobs/${job.id}/report`);
  }
  const file = textField("file", { label: fileLabel, type: "file", required: true });
  return form({ submit, draft }, file, content);
}

/** Both faults would otherwise look like a lost connection. */
export async function requireSendable(file, limit) {
  const refuse = (detail) => new Problem({ detail, field: "file" });
  if (file.size > limit) throw refuse(`The file is past the limit of ${format.bytes(limit)}.`);
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw refuse("The file has changed or moved since it was chosen. Choose it again.");
  }
}

export function whereQuery(puzzle, values) {
  return Object.entries(whereIn(puzzle, values)).map(
    ([name, ends]) => `${name}=${ends.join("..")}`,
  );
}
