// A canvas that shows part of a grid, and draws itself again when its size or the theme changes.

import { h } from "../core/dom.js";
import { Pen } from "./pen.js";

const AXIS_PIXELS = 10.5;
const AXIS_LABEL_PIXELS = 48;
const DARK = matchMedia("(prefers-color-scheme: dark)");

export class Board extends HTMLElement {
  #canvas = h("canvas");
  #resizes = new ResizeObserver(() => this.draw());
  #onTheme = () => this.draw();
  #paint;
  #area;

  /** `area` is `{ top, left, rows, cols }`, and `paint` is given a `Pen`. */
  constructor({ kind, label, area, paint }) {
    super();
    this.#paint = paint;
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
  }

  draw() {
    if (!this.clientWidth) return;
    const pen = new Pen(this.#canvas, this.area, this.margin);
    if (this.margin) drawAxes(pen);
    pen.clipToGrid();
    this.#paint(pen);
  }

  /** The cell under a pointer, or null. */
  cellAt({ clientX, clientY }) {
    const box = this.getBoundingClientRect();
    const { top, left, rows, cols } = this.area;
    const side = (box.width - this.margin) / cols;
    const r = (clientY - box.top - this.margin) / side;
    const c = (clientX - box.left - this.margin) / side;
    return r >= 0 && r < rows && c >= 0 && c < cols ? [top + r, left + c].map(Math.floor) : null;
  }

  /** The stylesheet decides which kinds of board have room for axes. */
  get margin() {
    return parseFloat(getComputedStyle(this).paddingLeft);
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

function drawAxes(pen) {
  const { top, left, rows, cols } = pen.area;
  const cells = (pixels) => pixels / pen.cellPixels;
  const style = { size: cells(AXIS_PIXELS), weight: 450, room: cells(AXIS_LABEL_PIXELS) };
  const room = cells(8 + 7 * String(Math.ceil(Math.max(top + rows, left + cols))).length);
  const every = [1, 5, 10, 20].find((step) => step >= room) ?? 50;

  /** Only cells that are at least half in sight get a label. */
  function ticks(start, length) {
    const first = Math.round(start);
    const all = Array.from({ length: Math.round(start + length) - first }, (_, i) => first + i);
    return all.filter((n) => n % every === 0 || (n === first && every - (n % every) >= room));
  }

  for (const r of ticks(top, rows)) {
    // The last label would otherwise be cut off by the edge.
    const level = Math.min(r, top + rows - 0.5 - cells(5));
    pen.text([level, left - 0.5 - cells(5)], r, "muted", { ...style, align: "right" });
  }
  for (const c of ticks(left, cols)) {
    const centre = Math.min(c, left + cols - 0.5 - cells(3.5 * String(c).length));
    pen.text([top - 0.5 - cells(9), centre], c, "muted", style);
  }
}
