// Which part of a grid is seen, and how large. Lengths on the grid are in cells, and need not be
// whole numbers.

const LARGEST_CELL_PIXELS = 84;
const LEGIBLE_CELL_PIXELS = 12;
const COMFORTABLE_CELL_PIXELS = 40;
const MOST_CELLS = 10_000; // more take too long to draw for every frame of a replay
const SMALLEST_CELL_PIXELS = 3;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Viewport {
  #size;
  #room = { width: 1, height: 1 };
  #centre = [0, 0];
  #chosenPixels = null;

  constructor({ R, C }) {
    this.#size = { R, C };
  }

  /** `room` is the `{ width, height }` that the grid may take, in pixels. */
  resize(room) {
    this.#room = room;
  }

  /** Until the visitor zooms, the whole grid is shown if it is legible that way. */
  get cellPixels() {
    const usual = this.#fitting >= LEGIBLE_CELL_PIXELS ? this.#fitting : COMFORTABLE_CELL_PIXELS;
    return clamp(this.#chosenPixels ?? usual, this.#smallest, LARGEST_CELL_PIXELS);
  }

  get area() {
    const { R, C } = this.#size;
    const span = (pixels, side) => {
      const cells = pixels / this.cellPixels;
      return cells > side - 1e-6 ? side : cells;
    };
    const [rows, cols] = [span(this.#room.height, R), span(this.#room.width, C)];
    const top = clamp(this.#centre[0] - rows / 2, 0, R - rows);
    const left = clamp(this.#centre[1] - cols / 2, 0, C - cols);
    return { top, left, rows, cols };
  }

  /** Whether the whole grid is seen at a size that leaves nothing to zoom in on. */
  get isRoomy() {
    return !this.canZoomOut && this.cellPixels >= COMFORTABLE_CELL_PIXELS;
  }

  get canZoomIn() {
    return this.cellPixels < LARGEST_CELL_PIXELS;
  }

  get canZoomOut() {
    return this.cellPixels > this.#smallest;
  }

  shows([r, c]) {
    const { top, left, rows, cols } = this.area;
    const within = (n, first, length) => n > first - 0.25 && n + 1 < first + length + 0.25;
    return within(r, top, rows) && within(c, left, cols);
  }

  centreOn([r, c]) {
    this.#centre = [r + 0.5, c + 0.5];
  }

  /** Move the grid by so many pixels, as a finger would. */
  drag(down, right) {
    const { top, left, rows, cols } = this.area;
    const pixels = this.cellPixels;
    this.#centre = [top + rows / 2 - down / pixels, left + cols / 2 - right / pixels];
  }

  /** The cell `anchor` keeps its place in the picture. Without one, the middle does. */
  zoom(factor, anchor) {
    const { top, left, rows, cols } = this.area;
    const [r, c] = anchor?.map((n) => n + 0.5) ?? [top + rows / 2, left + cols / 2];
    this.#chosenPixels = this.cellPixels * factor;
    const after = this.area;
    this.#centre = [
      r + (0.5 - (r - top) / rows) * after.rows,
      c + (0.5 - (c - left) / cols) * after.cols,
    ];
  }

  /** The size of a cell at which the whole grid fits. */
  get #fitting() {
    const { width, height } = this.#room;
    return Math.min(width / this.#size.C, height / this.#size.R, LARGEST_CELL_PIXELS);
  }

  get #smallest() {
    const { R, C } = this.#size;
    const crowded = Math.sqrt((this.#room.width * this.#room.height) / MOST_CELLS);
    return Math.max(this.#fitting, SMALLEST_CELL_PIXELS, R * C > MOST_CELLS ? crowded : 0);
  }
}
