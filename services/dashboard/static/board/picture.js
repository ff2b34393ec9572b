// Draw a grid puzzle's answer or proof, in the way that the puzzle asks for.

import { ROOT } from "../core/address.js";
import { toJson } from "../core/api.js";
import { h, keyed, patch, replace } from "../core/dom.js";
import * as format from "../core/format.js";
import { remember } from "../core/router.js";
import { legend } from "./board.js";
import { ILLEGAL, markIllegal, replay } from "./replay.js";
import { Stage } from "./stage.js";
import { clamp } from "./viewport.js";

const DRAWINGS = { tour: replay, values };
const SHADES = [
  { label: "Lowest value", draw: (pen) => drawShade(pen, [0, 0], 0) },
  { label: "Highest value", draw: (pen) => drawShade(pen, [0, 0], 1) },
];

/** `generic-view.js` describes what this resolves to. */
const loadView = (puzzle) => import(`${ROOT}/dashboard/views/${puzzle.id}.js`);

/**
 * Null if there is nothing to draw. `verdict` is given for an answer that was checked. With a
 * `query`, the URL keeps the move that is shown.
 */
export async function picture(puzzle, { params, answer, verdict, query }) {
  const draw = puzzle.isGrid && DRAWINGS[puzzle.picture];
  if (!draw || !Array.isArray(answer) || !answer.length) return null;
  // A move to a cell with so large a number could only be shown rounded.
  if (draw === replay && answer.some((number) => typeof number === "bigint")) return null;
  const faultyStep = verdict?.step ?? verdict?.first_illegal?.step ?? undefined;
  const view = await loadView(puzzle);
  return keyed(toJson(params), draw({ puzzle, view, params, answer, verdict, faultyStep, query }));
}

/** A value in each cell, row by row. `faultyStep` is the index of one that a verdict blames. */
function values({ puzzle, params, answer, faultyStep }) {
  const { R, C } = puzzle.sizeOf(params);
  const low = answer.reduce((a, b) => (b < a ? b : a));
  const high = answer.reduce((a, b) => (b > a ? b : a));
  const digits = Math.max(String(low).length, String(high).length);
  const fault = faultyStep < R * C ? [Math.floor(faultyStep / C), faultyStep % C] : null;

  function paint(pen) {
    for (const [r, c] of pen.cells()) {
      const value = answer[r * C + c];
      if (value === undefined) {
        pen.tile([r, c], "blank");
        continue;
      }
      drawShade(pen, [r, c], (Number(value) - Number(low)) / (Number(high) - Number(low) || 1));
      pen.text([r, c], value, "ink", { size: Math.min(0.42, 1.3 / digits) });
    }
    if (fault) markIllegal(pen, fault);
  }

  const grid = new Stage({ R, C }, { label: `The ${puzzle.describe(params)} grid`, paint });
  grid.show(fault ?? [0, 0]);
  const caption = h(
    "p.caption",
    fault && h("strong.illegal", `The value at ${format.cell(fault)} is at fault`),
    h("span.muted", `${format.count(answer.length, "value")} for ${format.count(R * C, "cell")}`),
  );
  return h("div.replay", grid, caption, legend(fault ? [...SHADES, ILLEGAL] : SHADES));
}

function drawShade(pen, cell, share) {
  pen.tile(cell, "blue", { alpha: 0.08 + 0.45 * share });
}

/** Why a grid has no answer, shown on the grid a step at a time. */
export async function proofPicture(puzzle, result, query) {
  const steps = (await loadView(puzzle)).proofSteps(result);
  let at;
  const grid = new Stage(puzzle.sizeOf(result.params), {
    label: `The proof that ${puzzle.describe(result.params)} is impossible`,
    paint: (pen) => steps[at].draw(pen),
  });
  const argument = h("p.argument", { "aria-live": "polite" });
  const [key, counter] = [h("div"), h("span")];
  const back = h("button", { onclick: () => go(at - 1) }, "Back");
  const next = h("button.primary", { onclick: () => go(at + 1) }, "Next step");

  function show(step) {
    at = clamp(step, 0, steps.length - 1);
    patch(argument, steps[at].text);
    patch(counter, `Step ${at + 1} of ${steps.length}`);
    replace(key, legend(steps[at].legend));
    [back.ariaDisabled, next.ariaDisabled] = [at === 0, at === steps.length - 1];
    grid.show([0, 0]);
  }

  function go(step) {
    show(step);
    remember({ "proof-step": at + 1 });
  }

  show((Number.parseInt(query["proof-step"]) || 1) - 1);
  const controls = steps.length > 1 && h("div.steps", back, counter, next);
  return h("div.replay", grid, controls, argument, key);
}
