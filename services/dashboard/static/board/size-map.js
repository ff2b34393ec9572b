// A map of grid sizes, each with the mark of its state.

import { h } from "../core/dom.js";
import { legend, picker } from "./board.js";

const LARGEST_SIDE = 256; // the most that the API maps
const SQUARES_PER_ROW = 8;

/** Every state has its own shape, for those who cannot tell the colours apart. */
export const MARKS = {
  verified: (pen, cell) => pen.tile(cell, "green"),
  impossible(pen, [r, c]) {
    pen.tile([r, c], "violet-soft");
    pen.line([r + 0.22, c - 0.26], [r - 0.26, c + 0.22], "violet", { width: 0.15 });
  },
  failed(pen, cell) {
    pen.tile(cell, "red-soft");
    pen.cross(cell, 0.27, "red", { width: 0.2 });
  },
  asserted(pen, [r, c]) {
    pen.tile([r, c], "amber-soft");
    pen.line([r + 0.22, c - 0.26], [r - 0.26, c + 0.22], "amber", { width: 0.15 });
  },
  unproven: (pen, cell) => pen.frame(cell, "amber", { width: 0.16 }),
  stale(pen, [r, c]) {
    pen.tile([r, c], "amber-soft");
    pen.line([r, c - 0.24], [r, c + 0.2], "amber", { width: 0.2 });
  },
  running(pen, cell) {
    pen.tile(cell, "blue-soft");
    pen.disc(cell, 0.2, "blue");
  },
  missing: (pen, cell) => pen.tile(cell, "blank"),
};

export const keyOf = ({ R, C }) => `${R}×${C}`;

/** `labels` pairs the states that a map uses with their names. */
export function mapKey(labels, hint) {
  const entry = ([state, label]) => ({ label, draw: (pen) => MARKS[state](pen, [0, 0]) });
  return h("div.map-key", legend(labels.map(entry)), h("small", hint));
}

/** The part of inclusive `bounds` that one map can hold. */
export function mappable({ R, C }) {
  const cut = ([low, high]) => [low, Math.min(high, low + LARGEST_SIDE - 1)];
  return { R: cut(R), C: cut(C) };
}

export function isWithin(size, bounds) {
  return ["R", "C"].every((side) => size[side] >= bounds[side][0] && size[side] <= bounds[side][1]);
}

/** `describe` and `onPick` are given a size: `{ R, C }`, and what `show` was told about it. */
export function sizeMap(puzzle, { id, label, caption, bounds, chosen, describe, onPick }) {
  const layout = puzzle.isSquare ? SQUARES : RECTANGLES;
  let bySize = new Map();
  const sizeAt = (cell) => {
    const size = layout.sizeAt(cell);
    return bySize.get(keyOf(size)) ?? size;
  };
  const { board, element } = picker({
    id,
    label,
    caption,
    kind: layout.kind,
    area: layout.areaOf(bounds),
    chosen: chosen && layout.cellOf(chosen),
    paint(pen) {
      for (const size of bySize.values()) layout.draw(pen, layout.cellOf(size), size);
    },
    describe: (cell) => describe(sizeAt(cell)),
    onPick: (cell) => onPick(sizeAt(cell)),
  });

  /** Each of `sizes` has `R`, `C` and a `state` among the `MARKS`. */
  function show(sizes, shownBounds = bounds) {
    bySize = new Map(sizes.map((size) => [keyOf(size), size]));
    board.area = layout.areaOf(shownBounds);
    board.draw();
  }

  return { element, show };
}

/** Rows down, and columns across. */
const RECTANGLES = {
  areaOf: ({ R: [top, bottom], C: [left, right] }) => ({
    top,
    left,
    rows: bottom - top + 1,
    cols: right - left + 1,
  }),
  cellOf: ({ R, C }) => [R, C],
  sizeAt: ([R, C]) => ({ R, C }),
  draw: (pen, cell, { state }) => MARKS[state](pen, cell),
};

/** Square grids would fill only a diagonal, so they stand in rows, each with its N. */
const SQUARES = {
  kind: "squares",
  areaOf({ R: [low, high] }) {
    const [top, bottom] = [low, high].map((R) => SQUARES.cellOf({ R })[0]);
    return { top, left: 0, rows: bottom - top + 1, cols: SQUARES_PER_ROW };
  },
  cellOf: ({ R }) => [Math.floor((R - 1) / SQUARES_PER_ROW), (R - 1) % SQUARES_PER_ROW],
  sizeAt: ([r, c]) => ({ R: r * SQUARES_PER_ROW + c + 1, C: r * SQUARES_PER_ROW + c + 1 }),
  draw(pen, cell, { R, state }) {
    MARKS[state](pen, cell);
    pen.disc(cell, 0.22, "card", { squeeze: R < 100 ? 1 : 1.4 });
    pen.text(cell, R, "ink", { size: 0.27 });
  },
};
