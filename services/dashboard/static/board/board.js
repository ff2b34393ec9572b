// A canvas that shows part of a grid, and the two simplest things made of one: a legend and a
// picker. It draws itself again when its size or the theme changes.

import { h } from "../core/dom.js";
import { Pen } from "./pen.js";
import { clamp } from "./viewport.js";

const AXIS_PIXELS = 10.5;
const DIGIT_PIXELS = 7;
const DARK = matchMedia("(prefers-color-scheme: dark)");

export const ARROWS = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

export class Board extends HTMLElement {
  #canvas = h("canvas");
  #resizes = new ResizeObserver(() => this.draw());
  #onTheme = () => this.draw();
  #paint;
  #area;
  #lastRow;

  /**
   * `area` is `{ top, left, rows, cols }`, and `paint` is given a `Pen`. An area that moves needs
   * `lastRow`, so that the margin has room for the number of any row.
   */
  constructor({ kind, label, area, paint, lastRow }) {
    super();
    this.#paint = paint;
    this.#lastRow = lastRow;
    Object.assign(this, { className: kind, role: "img", ariaLabel: label, area });
    this.append(this.#canvas);
  }

  connectedCallback() {
    this.#resizes.observe(this);
    DARK.addEventListener("change", this.#onTheme);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    DARK.removeEventListener("change", this.#onTheme);
  }

  get area() {
    return this.#area;
  }

  set area({ top = 0, left = 0, rows, cols }) {
    this.#area = { top, left, rows, cols };
    this.style.setProperty("--rows", rows);
    this.style.setProperty("--cols", cols);
    this.style.setProperty("--row-label", `${labelPixels(this.#lastRow ?? top + rows - 1)}px`);
  }

  draw() {
    if (!this.clientWidth) return;
    const pen = new Pen(this.#canvas, this.area, this.margin);
    if (this.margin.left) drawAxes(pen);
    pen.clipToGrid();
    this.#paint(pen);
  }

  /** The cell under a pointer, or null. */
  cellAt({ clientX, clientY }) {
    const box = this.getBoundingClientRect();
    const { top, left, rows, cols } = this.area;
    const side = (box.width - this.margin.left) / cols;
    const r = (clientY - box.top - this.margin.top) / side;
    const c = (clientX - box.left - this.margin.left) / side;
    return r >= 0 && r < rows && c >= 0 && c < cols ? [top + r, left + c].map(Math.floor) : null;
  }

  /** The stylesheet decides which kinds of board have room for axes. */
  get margin() {
    const { paddingTop, paddingLeft } = getComputedStyle(this);
    return { top: parseFloat(paddingTop), left: parseFloat(paddingLeft) };
  }
}

customElements.define("grid-board", Board);

/** A list of `{ label, draw }`, each drawn on the single cell `[0, 0]`. */
export function legend(entries) {
  const swatch = (paint) => new Board({ kind: "swatch", area: { rows: 1, cols: 1 }, paint });
  const entry = ({ label, draw }) =>
    h("li", h("span", { "aria-hidden": "true" }, swatch(draw)), label);
  return h("ul.legend", { "aria-label": "Legend" }, entries.map(entry));
}

const labelPixels = (number) => 6 + DIGIT_PIXELS * String(Math.ceil(number)).length;

function drawAxes(pen) {
  const { top, left, rows, cols } = pen.area;
  const cells = (pixels) => pixels / pen.cellPixels;
  const style = { size: cells(AXIS_PIXELS), weight: 450, room: cells(100) };

  /** Only cells that are at least half in sight get a label. */
  function ticks(start, length, room) {
    const every = [1, 5, 10, 20].find((step) => step >= room) ?? 50;
    const first = Math.round(start);
    const all = Array.from({ length: Math.round(start + length) - first }, (_, i) => first + i);
    return all.filter((n) => n % every === 0 || (n === first && every - (n % every) >= room));
  }

  for (const r of ticks(top, rows, cells(22))) {
    // The last label would otherwise be cut off by the edge.
    const level = Math.min(r, top + rows - 0.5 - cells(5));
    pen.text([level, left - 0.5 - cells(5)], r, "muted", { ...style, align: "right" });
  }
  for (const c of ticks(left, cols, cells(2 + labelPixels(left + cols)))) {
    const centre = Math.min(c, left + cols - 0.5 - cells((DIGIT_PIXELS / 2) * String(c).length));
    pen.text([top - 0.5 - cells(9), centre], c, "muted", style);
  }
}

/**
 * A board on which one cell is chosen, by pointer or by the arrow keys and Enter. `describe` gives
 * the text for the cell under the cursor, and `caption` shows while there is none.
 */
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
        if (board.margin.left) drawCrossHairs(pen, cell);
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
