// A board on which one cell is chosen, by pointer or by the arrow keys and Enter.

import { h } from "../core/dom.js";
import { Board } from "./board.js";
import { ARROWS } from "./gestures.js";
import { clamp } from "./viewport.js";

/** `describe` words the cell under the cursor; `caption` shows while there is none. */
export function picker({ id, label, caption, area, chosen, paint, describe, onPick, kind }) {
  let cursor = null;
  const description = h("p", { "aria-live": "polite" });
  const board = new Board({
    kind: `picker ${kind ?? ""}`,
    label: `${label}. Move with the arrow keys, and choose with Enter.`,
    area,
    paint(pen) {
      paint(pen);
      for (const cell of [chosen, cursor].filter(Boolean)) {
        if (board.margin) drawCrossHairs(pen, cell);
        pen.frame(cell, "ink", { width: 2 / pen.cellPixels });
      }
    },
  });
  Object.assign(board, { id, role: "application", tabIndex: 0 });

  function point(cell) {
    if (String(cell) === String(cursor)) return;
    cursor = cell && clamped(cell, board.area);
    description.textContent = cursor ? describe(cursor) : "";
    board.draw();
  }

  const here = () => cursor ?? clamped(chosen ?? [0, 0], board.area);
  board.addEventListener("pointermove", (event) => point(board.cellAt(event)));
  board.addEventListener("pointerleave", () => point(null));
  board.addEventListener("focus", () => point(here()));
  board.addEventListener("blur", () => point(null));
  board.addEventListener("click", (event) => {
    const cell = board.cellAt(event);
    if (cell) onPick(cell);
  });
  board.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    if (arrow) point(here().map((n, axis) => n + arrow[axis]));
    else if (event.key === "Enter" || event.key === " ") onPick(here());
    else return;
    event.preventDefault();
  });

  return { board, element: h("div", board, h("div.readout", description, caption)) };
}

function clamped([r, c], { top, left, rows, cols }) {
  return [clamp(r, top, top + rows - 1), clamp(c, left, left + cols - 1)];
}

/** Cross hairs lead the eye to the axes, and keep a tiny cell easy to find. */
function drawCrossHairs(pen, [r, c]) {
  for (const cell of pen.cells()) {
    if ((cell[0] === r) !== (cell[1] === c)) pen.tile(cell, "ink", { alpha: 0.14 });
  }
}
