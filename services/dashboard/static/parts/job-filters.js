// The filters of the job list: their controls, and what they ask of the API.

import { url } from "../core/address.js";
import { h } from "../core/dom.js";
import { navigate } from "../core/router.js";
import { KINDS } from "../kinds/table.js";
import { field, optionsOf, select, textField } from "./fields.js";

const NAMES = ["puzzle", "kind", "state", "label", "submitter", "since", "until"];

/** A job that ran to its end is known by its verdict, so the list offers both as one choice. */
const STATES = {
  attention: ["Needs attention", { attention: true }],
  queued: ["Queued", { state: "queued" }],
  running: ["Running", { state: "running" }],
  passed: ["Passed", { verdict: "passed" }],
  cancelled: ["Cancelled", { state: "cancelled" }],
};

export const isFiltered = (query) => NAMES.some((name) => query[name]);

export function apiFilter({ puzzle, kind, state, label, submitter, since, until }) {
  const local = (day, time) => day && new Date(`${day}T${time}`).toISOString();
  return {
    puzzle,
    kind: kind ?? "any",
    ...(STATES[state]?.[1] ?? { state }),
    label: label?.trim(),
    submitted_by: submitter?.trim(),
    since: local(since, "00:00"),
    until: local(until, "23:59:59.999"),
  };
}

export function filterControls(query, puzzles) {
  const filters = Object.fromEntries(NAMES.map((name) => [name, query[name]]));
  const apply = ({ target }) => navigate(url("/jobs", { ...filters, [target.name]: target.value }));

  function choice(name, options) {
    const control = select(name, { "": `Any ${name}`, ...options }, filters[name], apply);
    control.ariaLabel = `Filter by ${name}`;
    return control;
  }

  // These wait for the button, because a new page would interrupt the typing.
  function onsubmit(event) {
    event.preventDefault();
    navigate(url("/jobs", { ...filters, ...Object.fromEntries(new FormData(event.target)) }));
  }

  const day = (label, name) => field(label, h("input", { name, type: "date", value: query[name] }));
  const typed = h(
    "form.fields",
    { onsubmit },
    textField("With the label", "label", { value: query.label, placeholder: "build=41" }),
    textField("Submitted by", "submitter", { value: query.submitter }),
    day("From", "since"),
    day("Until", "until"),
    h("button", { id: "filter" }, "Filter"),
  );
  const states = Object.entries(STATES).map(([value, [label]]) => [value, label]);
  const open = NAMES.slice(3).some((name) => query[name]);
  return [
    h(
      "div.actions",
      choice("state", Object.fromEntries(states)),
      choice("puzzle", optionsOf(puzzles.map(({ id }) => id))),
      choice("kind", optionsOf(Object.keys(KINDS))),
      isFiltered(query) && h("a", { href: "/jobs" }, "Clear the filters"),
    ),
    h("details", { open }, h("summary", "By label, submitter or date"), typed),
  ];
}
