// How many jobs match a filter, and the buttons that cancel or retry them all.

import { url } from "../core/address.js";
import { post, read } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, number, sum, words } from "../core/format.js";
import { may, me } from "../core/session.js";
import { actionButton } from "./forms.js";
import { OPEN_STATES } from "./jobs.js";
import { actionGroup } from "./layout.js";

/** `filter` is a query of `GET /v1/jobs`. Without one, the jobs are only counted. */
export async function matchesBar(filter, isFiltered, signal) {
  const counts = await countJobs(filter, signal);
  const total = sum(Object.values(counts));
  const text = count(total, "job") + (isFiltered ? (total === 1 ? " matches" : " match") : "");
  const own = isFiltered && ownPartOf(filter);
  const ownCounts = own && (own === filter ? counts : await countJobs(own, signal));

  function button(command, states, noun) {
    const changeable = sum(states.map((state) => ownCounts[state]));
    const act = () => changeAll(command, { ...own, kind: own.kind ?? "any" }, states, noun);
    const label = `${words(command)} ${number(changeable)} ${noun}`;
    return changeable > 0 && actionButton("button.small", `${command}-all`, label, act);
  }

  const buttons = own && [
    button("cancel", OPEN_STATES, "open"),
    button("retry", ["failed", "cancelled"], "stopped"),
  ];
  return h("div.matches", h("p.muted", total > 0 && text), actionGroup(buttons));
}

const countJobs = (filter, signal) => read(url("/v1/jobs/count", filter), signal);

/** The filter for those of the matching jobs that the visitor may change, if there can be any. */
function ownPartOf(filter) {
  if (may("admin")) return filter;
  const hasOwn = may("submit") && (filter.submitted_by || me.name) === me.name;
  return hasOwn && { ...filter, submitted_by: me.name };
}

async function changeAll(command, filter, states, noun) {
  // A job that arrives while the question is open has not been asked about, so it is left out.
  const [newest] = (await read(url("/v1/jobs", { ...filter, limit: 1 }))).items;
  if (!newest) return;
  const asked = { ...filter, until: new Date(Date.parse(newest.created_at) + 1).toJSON() };
  const counts = await countJobs(asked);
  const jobs = count(sum(states.map((state) => counts[state])), `${noun} job`);
  const whose = may("admin") ? "" : " of yours";
  if (!confirm(`${words(command)} ${jobs}${whose}, on all pages of this list?`)) return;

  const { items, refused } = await post(url(`/v1/jobs/${command}`, asked));
  const reasons = Object.values(refused);
  if (reasons.length) {
    const done = `That worked for ${count(items.length, "job")}, but not for ${reasons.length}.`;
    throw new Error(`${done} ${reasons[0].message}`);
  }
}
