// The pages and forms that send a file to be worked on as a job.

import { url } from "../core/address.js";
import { read, write } from "../core/api.js";
import { h } from "../core/dom.js";
import { keepInput } from "../core/drafts.js";
import * as format from "../core/format.js";
import { choosePuzzle } from "../core/puzzles.js";
import { navigate } from "../core/router.js";
import { may } from "../core/session.js";
import { boundsOf, field, labelsIn } from "./fields.js";
import { form } from "./forms.js";
import { jobTable } from "./jobs.js";
import { card, puzzleHeader } from "./layout.js";
import { roleNotice } from "./status.js";

const RECENT_JOBS = 5;

/** `entry` and `advice` are given the puzzle, and make the form and the card beside it. */
export function uploadPage({ title, subtitle, kind, role, historyTitle, entry, advice }) {
  return async ({ query, signal }) => {
    const { puzzles, puzzle } = await choosePuzzle(query, signal);
    const earlier = await read(url("/v1/jobs", { kind, limit: RECENT_JOBS }), signal);
    const all = h("a", { href: url("/jobs", { kind }) }, "All of them");
    return [
      puzzleHeader(title, puzzles, puzzle, subtitle),
      may(role)
        ? h("div.halves", card("Upload", entry(puzzle)), card("The file", advice(puzzle)))
        : roleNotice(role),
      card([historyTitle, all], jobTable(earlier.items, "None so far.", { brief: true })),
    ];
  };
}

export function fileField(label) {
  return field(label, h("input", { type: "file", name: "file", required: true }));
}

/** `optionsOf` turns the form's values into the query. The file's name and labels are added. */
export function uploadForm({ puzzle, resource, limit, optionsOf }, ...content) {
  async function upload({ file, labels, ...values }) {
    await requireSendable(file, limit);
    const options = { filename: file.name, label: labelsIn(labels), ...optionsOf(values) };
    const job = await write(url(`/v1/puzzles/${puzzle.id}/${resource}`, options), file);
    navigate(`/jobs/${job.id}/report`);
  }
  return keepInput(resource, form(upload, content));
}

/** The range fields, as a query names sizes. */
export function rangeOptions(values) {
  const { R, C } = boundsOf(values);
  return { R: R.join("-"), C: C.join("-") };
}

/** Both faults would otherwise look like a lost connection. */
async function requireSendable(file, limit) {
  if (file.size > limit) {
    throw new Error(`The file is past the limit of ${format.count(limit, "byte")}.`);
  }
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Error("The file has changed or moved since it was chosen. Choose it again.");
  }
}
