// An answer that gives each cell a value, row by row.

import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { sizeOf } from "../core/instances.js";
import { legend } from "./board.js";
import { ILLEGAL, markIllegal } from "./fault.js";
import { Stage } from "./stage.js";

const LEGEND = [
  { label: "Lowest value", draw: (pen) => drawShade(pen, [0, 0], 0) },
  { label: "Highest value", draw: (pen) => drawShade(pen, [0, 0], 1) },
];

/** `faultyStep` is the index of the value that a verdict blames, if it blames one. */
export function values({ params, answer, faultyStep }) {
  const { R, C } = sizeOf(params);
  const low = answer.reduce((a, b) => Math.min(a, b));
  const high = answer.reduce((a, b) => Math.max(a, b));
  const digits = Math.max(String(low).length, String(high).length);
  const fault = faultyStep < R * C ? [Math.floor(faultyStep / C), faultyStep % C] : null;

  function paint(pen) {
    for (const [r, c] of pen.cells()) {
      const value = answer[r * C + c];
      if (value === undefined) {
        pen.tile([r, c], "blank");
        continue;
      }
      drawShade(pen, [r, c], (value - low) / (high - low || 1));
      pen.text([r, c], value, "ink", { size: Math.min(0.42, 1.3 / digits) });
    }
    if (fault) markIllegal(pen, fault);
  }

  const grid = new Stage({ R, C }, { label: `The ${format.instance(params)} grid`, paint });
  grid.show(fault ?? [0, 0]);
  const caption = h(
    "p.caption",
    fault && h("strong.illegal", `The value at ${format.cell(fault)} is at fault`),
    h("span.muted", `${format.count(answer.length, "value")} for ${format.count(R * C, "cell")}`),
  );
  return h("div.replay", grid, caption, legend(fault ? [...LEGEND, ILLEGAL] : LEGEND));
}

function drawShade(pen, cell, share) {
  pen.tile(cell, "blue", { alpha: 0.08 + 0.45 * share });
}
