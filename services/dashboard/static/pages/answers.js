// Choose an instance, and explore its answer or its proof.

import { picker } from "../board/picker.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { hasStart, sizeOf } from "../core/instances.js";
import { poll } from "../core/polling.js";
import { answerUrl, chooseInstance, choosePuzzle } from "../core/puzzles.js";
import { navigate } from "../core/router.js";
import { coverageLegend, coverageMap } from "../parts/coverage.js";
import { instanceFields } from "../parts/fields.js";
import { form } from "../parts/forms.js";
import { card, puzzleHeader, tabs } from "../parts/layout.js";
import { resultPanel } from "../parts/result.js";

const PICKABLE_SIDE = 64;
const LISTED_VALUES = 120;

export async function answersPage({ query, signal }) {
  const { puzzles, puzzle } = await choosePuzzle(query, signal);
  const { params, ranges } = await chooseInstance(puzzle, query, signal);
  const map = coverageMap(puzzle, sizeOf(params));
  const [result] = await Promise.all([
    resultPanel(puzzle, params, { query, signal }),
    poll(signal, () => map.refresh(signal)),
  ]);

  const show = (values) => navigate(answerUrl(puzzle.id, values));
  const entry = form(show, instanceFields(params, h("button", { id: "show" }, "Show")));
  return [
    puzzleHeader("Answers", puzzles, puzzle),
    h(
      "div.explorer",
      card("Instance", entry),
      result,
      h(
        "div.stack",
        hasStart(puzzle) && startCard(params, show),
        Object.entries(ranges).map(([name, range]) => valuesCard(puzzle, params, name, range)),
        card("Size", map.element, coverageLegend(puzzle)),
      ),
    ),
  ];
}

/** A link for each value that the parameter `name` may take on this size. */
function valuesCard(puzzle, params, name, range) {
  if (!range) return card(name, h("p.muted", `No ${name} is allowed on this size.`));
  const { first, last, step } = range;
  const length = Math.min(Math.floor((last - first) / step) + 1, LISTED_VALUES);
  const values = Array.from({ length }, (_, i) => first + i * step);
  const link = (value) => [
    value,
    answerUrl(puzzle.id, { ...params, [name]: value }),
    value === params[name],
  ];
  return card(
    name,
    tabs(name, values.map(link)),
    values.at(-1) !== last && h("small", `It goes on to ${format.number(last)}.`),
  );
}

function startCard(params, show) {
  const { R, C } = sizeOf(params);
  const fits = (side) => Number.isInteger(side) && side >= 1 && side <= PICKABLE_SIDE;
  if (!fits(R) || !fits(C)) return null;
  const start = [params.r0, params.c0];
  const { element } = picker({
    id: "start",
    label: "Start cell",
    caption: h("p", "Choose where to start."),
    area: { rows: R, cols: C },
    chosen: start,
    paint(pen) {
      for (const cell of pen.cells()) pen.tile(cell, "blank");
      pen.disc(start, 0.25, "green");
    },
    describe: (cell) => `Start on ${format.cell(cell)}`,
    onPick: ([r0, c0]) => show({ ...params, r0, c0 }),
  });
  return card("Start", h("div.start", element));
}
