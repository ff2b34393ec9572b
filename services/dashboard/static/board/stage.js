// A puzzle's grid at a size that can be read. If it does not fit, it is seen through a window that
// follows the action and can be moved and zoomed, beside a small map of the whole.

import { h, patch } from "../core/dom.js";
import { number } from "../core/format.js";
import { iconButton } from "../parts/status.js";
import { ARROWS, Board } from "./board.js";
import { Viewport } from "./viewport.js";

const MAP_SIDE = 40;
const LOWEST_PIXELS = 320;
const OTHER_CONTENT_PIXELS = 430; // the header above the grid, and the controls below it
const ZOOM_STEP = 1.6;
const ZOOM_KEYS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };
const KEY_PIXELS = 80;

export class Stage extends HTMLElement {
  #size;
  #viewport;
  #board;
  #map;
  #focus = [0, 0];
  #note = h("p.muted");
  #zoomOut = iconButton("minus", "Zoom out", () => this.#zoom(1 / ZOOM_STEP));
  #zoomIn = iconButton("plus", "Zoom in", () => this.#zoom(ZOOM_STEP));
  #onResize = () => this.#fit();

  /** `size` is `{ R, C }`. `isDone` says which cells the small map fills in. */
  constructor(size, { label, paint, isDone = () => false }) {
    super();
    this.#size = size;
    this.#viewport = new Viewport(size);
    const { area } = this.#viewport;
    this.#board = new Board({ kind: "stage", label, area, paint, lastRow: size.R - 1 });
    this.#board.tabIndex = 0;
    listenForGestures(this.#board, {
      drag: (down, right) => this.#change((viewport) => viewport.drag(down, right)),
      zoom: (factor, anchor) => this.#zoom(factor, anchor),
    });
    const goTo = (cell) => this.#change((viewport) => viewport.centreOn(cell));
    this.#map = wholeGridMap(size, this.#board, isDone, goTo);
    this.append(this.#board, h("div.zoom", this.#map, this.#note, this.#zoomOut, this.#zoomIn));
  }

  connectedCallback() {
    addEventListener("resize", this.#onResize);
    this.#fit();
    this.show(this.#focus);
  }

  disconnectedCallback() {
    removeEventListener("resize", this.#onResize);
  }

  /** Draw again with `cell` in sight. The picture stays still for as long as it can. */
  show(cell) {
    this.#focus = cell;
    this.#change((viewport) => viewport.shows(cell) || viewport.centreOn(cell));
  }

  #zoom(factor, anchor) {
    anchor ??= this.#viewport.shows(this.#focus) ? this.#focus : null;
    this.#change((viewport) => viewport.zoom(factor, anchor));
  }

  #fit() {
    const height = Math.max(LOWEST_PIXELS, innerHeight - OTHER_CONTENT_PIXELS);
    const width = Math.max(1, this.clientWidth - this.#board.margin.left);
    this.#change((viewport) => viewport.resize({ width, height }));
  }

  #change(move) {
    if (!this.isConnected) return;
    move(this.#viewport);
    const { area, cellPixels, canZoomIn, canZoomOut, isRoomy } = this.#viewport;
    const { R, C } = this.#size;
    const cut = [area.rows < R && "rows", area.cols < C && "cols"].filter(Boolean);
    this.dataset.cut = cut.join(" ");
    this.#board.area = area;
    this.#board.style.setProperty("--largest-cell", `${cellPixels}px`);

    const seen = `${Math.round(area.rows)}×${Math.round(area.cols)} of ${number(R)}×${number(C)}`;
    patch(this.#note, cut.length > 0 && `${seen} cells. Drag to move.`);
    this.#zoomIn.ariaDisabled = !canZoomIn;
    this.#zoomOut.ariaDisabled = !canZoomOut;
    this.lastChild.hidden = isRoomy;
    this.#map.hidden = !cut.length;
    this.#board.draw();
    this.#map.draw();
  }
}

customElements.define("grid-stage", Stage);

/** Each tile samples one cell, so the cost does not grow with the grid. */
function wholeGridMap({ R, C }, board, isDone, goTo) {
  const tiles = (side) => Math.max(3, Math.ceil((side * MAP_SIDE) / Math.max(R, C)));
  const [rows, cols] = [tiles(R), tiles(C)];
  const cellOf = ([r, c]) => [((r + 0.5) * R) / rows, ((c + 0.5) * C) / cols].map(Math.floor);

  function paint(pen) {
    for (const tile of pen.cells()) pen.tile(tile, isDone(cellOf(tile)) ? "green" : "line");
    const seen = board.area;
    const corner = [(seen.top * rows) / R, (seen.left * cols) / C];
    const span = { rows: (seen.rows * rows) / R, cols: (seen.cols * cols) / C };
    // The frame of a tiny window is drawn larger, or it could not be found.
    const drawn = { rows: Math.max(span.rows, 3), cols: Math.max(span.cols, 3) };
    const first = [Math.min(corner[0], rows - drawn.rows), Math.min(corner[1], cols - drawn.cols)];
    pen.frame(first, "ink", { ...drawn, width: 0.5 });
  }

  const area = { rows, cols };
  const map = new Board({ kind: "whole-grid", label: "The whole grid", area, paint });
  map.addEventListener("click", (event) => {
    const tile = map.cellAt(event);
    if (tile) goTo(cellOf(tile));
  });
  return map;
}

/**
 * Pan and zoom by dragging, pinching, Ctrl and the wheel, a double click or the keys. It calls
 * `drag(down, right)` with pixels, and `zoom(factor, anchor)` with a cell or null.
 */
function listenForGestures(board, { drag, zoom }) {
  const pointers = new Map();
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;

  board.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pointers.set(event.pointerId, event);
    board.setPointerCapture(event.pointerId);
  });
  for (const end of ["pointerup", "pointercancel"]) {
    board.addEventListener(end, ({ pointerId }) => pointers.delete(pointerId));
  }
  board.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const other = [...pointers.values()].find((pointer) => pointer !== before);
    pointers.set(event.pointerId, event);
    if (other) zoom(distance(event, other) / distance(before, other), board.cellAt(other));
    else drag(event.clientY - before.clientY, event.clientX - before.clientX);
  });

  board.addEventListener("dblclick", (event) => zoom(ZOOM_STEP, board.cellAt(event)));
  // A pinch on a touchpad arrives in this form too. The wheel alone scrolls the page.
  board.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 200), board.cellAt(event));
  });
  board.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (ARROWS[event.key]) drag(...ARROWS[event.key].map((way) => -way * KEY_PIXELS));
    else if (ZOOM_KEYS[event.key]) zoom(ZOOM_KEYS[event.key]);
    else return;
    event.preventDefault();
  });
}
