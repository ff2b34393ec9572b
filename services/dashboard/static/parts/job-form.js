// Start a job for a range of sizes, or for what is stored.

import { read, write } from "../core/api.js";
import { h, replace } from "../core/dom.js";
import { keepInput } from "../core/drafts.js";
import { navigate } from "../core/router.js";
import {
  boundsOf,
  field,
  labelsField,
  labelsIn,
  optionsOf,
  rangeFields,
  select,
} from "./fields.js";
import { form, startJob } from "./forms.js";

const STORED_AS = ["solved", "impossible", "failed", "unproven", "stale", "damaged"];
const AUDIT_STORED = { kind: "audit", stored: true };
const TASKS = {
  solve: { label: "Solve what is missing", request: { kind: "solve" }, ranged: true },
  force: { label: "Solve everything again", request: { kind: "solve", force: true }, ranged: true },
  audit: { label: "Audit this range", request: { kind: "audit" }, ranged: true },
  puzzle: { label: "Audit this puzzle’s stored results", request: AUDIT_STORED },
  stored: { label: "Audit everything stored", request: AUDIT_STORED, everyPuzzle: true },
};

export function jobForm(puzzles, signal) {
  const taskLabels = Object.entries(TASKS).map(([id, { label }]) => [id, label]);
  const target = select("target", optionsOf(puzzles.map(({ id }) => id)), null, adapt);
  const task = select("task", Object.fromEntries(taskLabels), null, adapt);
  const [choice, range] = [h("fieldset", field("Puzzle", target)), h("fieldset")];

  function adapt() {
    replace(range, rangeFields(puzzles[target.selectedIndex]));
    keepInput(`job ${target.value}`, range);
    range.disabled = !TASKS[task.value].ranged;
    choice.disabled = Boolean(TASKS[task.value].everyPuzzle);
  }

  async function submit(values) {
    const { request, ranged, everyPuzzle } = TASKS[values.task];
    const pairs = labelsIn(values.labels).map((pair) => pair.split(/=(.*)/, 2));
    const common = { ...request, labels: Object.fromEntries(pairs) };
    if (everyPuzzle) return startForEveryPuzzle(common, signal);
    return startJob({ ...common, puzzle: values.target, ...(ranged && boundsOf(values)) });
  }

  const start = h("button.primary", "Start job");
  const element = form(
    submit,
    h("div.fields", field("Task", task), choice, range, labelsField(), start),
  );
  keepInput("job", element);
  adapt();
  return element;
}

/** A store need not hold every puzzle, so those of which it holds nothing are left out. */
async function startForEveryPuzzle(request, signal) {
  const { items } = await read("/v1/store", signal);
  const held = items.filter((counts) => STORED_AS.some((name) => counts[name] > 0));
  if (!held.length) throw new Error("Nothing is stored, so there is nothing to audit.");
  for (const { puzzle } of held) await write("/v1/jobs", { ...request, puzzle });
  navigate(`/jobs?kind=${request.kind}`);
}
