// Start a job, and find earlier ones. The filters live in the URL.

import { url } from "../core/address.js";
import { read } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { poll } from "../core/polling.js";
import { may } from "../core/session.js";
import { apiFilter, filterControls, isFiltered } from "../parts/job-filters.js";
import { jobForm } from "../parts/job-form.js";
import { isOpen, jobTable } from "../parts/jobs.js";
import { card, pageHeader } from "../parts/layout.js";
import { pager } from "../parts/pager.js";
import { notice } from "../parts/status.js";

const PAGE_SIZE = 25;

export async function jobsPage({ query, signal }) {
  const { items: puzzles } = await read("/v1/puzzles", signal);
  const whenEmpty = isFiltered(query) ? "No jobs match these filters." : "No jobs so far.";
  const list = h("div");

  async function refresh() {
    const filter = { ...apiFilter(query), cursor: query.cursor, limit: PAGE_SIZE };
    const page = await read(url("/v1/jobs", filter), signal);
    patch(list, jobTable(page.items, whenEmpty), pager(query, page));
    return page.items.some(isOpen);
  }

  // A filter that the server refuses must stay on the page, to be corrected.
  await poll(signal, refresh).catch((error) => patch(list, notice("bad", error.message)));

  return [
    pageHeader("Jobs", "Solving verifies and stores answers. An audit replays what is stored."),
    may("submit") && card("New job", jobForm(puzzles, signal)),
    h("div", { "data-subject": true }, card("History", filterControls(query, puzzles), list)),
  ];
}
