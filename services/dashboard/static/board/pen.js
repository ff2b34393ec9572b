// Draw on a grid in the grid's own terms: a place is `[row, column]`, a length is in cells, and
// a colour is the name of a variable in theme.css. Places need not be whole numbers.

const SMALLEST_TEXT_PIXELS = 7.5;
const ROUNDING = 1e-6;

export class Pen {
  #context;
  #style;
  #origin;
  #colours = new Map();

  /** `area` is the visible `{ top, left, rows, cols }`; `margin` is `{ top, left }` in pixels. */
  constructor(canvas, area, margin) {
    const { width, height } = canvas.getBoundingClientRect();
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    this.#context = canvas.getContext("2d");
    this.#style = getComputedStyle(canvas);
    this.#origin = [margin.left, margin.top].map((pixels) => pixels * devicePixelRatio);
    this.area = area;
    /** The side of a cell in CSS pixels, for leaving out details that would not show. */
    this.cellPixels = (width - margin.left) / area.cols;
  }

  /** The cells that are in sight, wholly or in part. */
  *cells() {
    const { top, left, rows, cols } = this.area;
    for (let r = Math.floor(top); r < top + rows - ROUNDING; r++) {
      for (let c = Math.floor(left); c < left + cols - ROUNDING; c++) yield [r, c];
    }
  }

  /** Keep all that follows out of the margin. */
  clipToGrid() {
    const { width, height } = this.#context.canvas;
    this.#context.beginPath();
    this.#context.rect(...this.#origin, width, height);
    this.#context.clip();
  }

  tile(place, colour, { alpha } = {}) {
    this.#begin(colour, { alpha }).roundRect(...this.#box(place), this.#corner);
    this.#context.fill();
  }

  /** An outline just inside a cell, or inside a block of cells that begins with it. */
  frame(place, colour, { rows = 1, cols = 1, width = 0.07 } = {}) {
    const context = this.#begin(colour, { width });
    const [x, y, w, h] = this.#box(place, rows, cols);
    const line = context.lineWidth;
    context.roundRect(x + line / 2, y + line / 2, w - line, h - line, this.#corner * 0.7);
    context.stroke();
  }

  hatch(place, colour, { alpha = 0.5 } = {}) {
    const context = this.#begin(colour, { width: 0.025, alpha });
    const [x, y, w, h] = this.#box(place);
    for (const share of this.cellPixels < 16 ? [0.9] : [0.3, 0.6, 0.87]) {
      context.moveTo(x + w * share, y);
      context.lineTo(x, y + h * share);
      context.moveTo(x + w, y + h * (1 - share));
      context.lineTo(x + w * (1 - share), y + h);
    }
    context.stroke();
  }

  /** `squeeze` narrows the disc, as if it were turning. `notch` cuts out a slice, in turns. */
  disc(place, radius, colour, { squeeze = 1, notch = 0, facing = 0, alpha } = {}) {
    const context = this.#begin(colour, { alpha });
    const [x, y] = this.#point(place);
    const pixels = radius * this.#unit;
    const [from, to] = [facing + notch / 2, facing + 1 - notch / 2].map((t) => 2 * Math.PI * t);
    context.moveTo(x, y);
    context.ellipse(x, y, pixels * squeeze, pixels, 0, from, to);
    context.fill();
  }

  ring(place, radius, colour, { squeeze = 1, width = 0.04, alpha } = {}) {
    const context = this.#begin(colour, { width, alpha });
    const pixels = radius * this.#unit;
    context.ellipse(...this.#point(place), pixels * squeeze, pixels, 0, 0, 2 * Math.PI);
    context.stroke();
  }

  /** It curves towards the place `via`. `trim` keeps its ends clear of what the cells hold. */
  line(from, to, colour, { via, width = 0.05, alpha, dashed = false, trim = 0 } = {}) {
    via ??= from.map((n, axis) => (n + to[axis]) / 2);
    const context = this.#begin(colour, { width, alpha });
    if (dashed) context.setLineDash([context.lineWidth, 2.5 * context.lineWidth]);
    context.moveTo(...this.#point(towards(from, via, trim)));
    context.quadraticCurveTo(...this.#point(via), ...this.#point(towards(to, via, trim)));
    context.stroke();
  }

  cross([r, c], reach, colour, { width = 0.1 } = {}) {
    this.line([r - reach, c - reach], [r + reach, c + reach], colour, { width });
    this.line([r - reach, c + reach], [r + reach, c - reach], colour, { width });
  }

  /** Text that would be too small to read is left out. Text wider than `room` is narrowed. */
  text(place, text, colour, { size = 0.32, weight = 600, align = "center", room = 0.74 } = {}) {
    if (size * this.cellPixels < SMALLEST_TEXT_PIXELS) return;
    const context = this.#begin(colour, {});
    context.font = `${weight} ${size * this.#unit}px ${this.#style.fontFamily}`;
    Object.assign(context, { textAlign: align, textBaseline: "middle" });
    const [x, y] = this.#point(place);
    context.fillText(text, x, y + 0.05 * size * this.#unit, room * this.#unit);
  }

  get #unit() {
    return this.cellPixels * devicePixelRatio;
  }

  get #corner() {
    return this.cellPixels < 8 ? 0 : 0.14 * this.#unit;
  }

  #begin(colour, { width = 0, alpha = 1 }) {
    if (!this.#colours.has(colour)) {
      this.#colours.set(colour, this.#style.getPropertyValue(`--${colour}`));
    }
    const context = this.#context;
    context.fillStyle = context.strokeStyle = this.#colours.get(colour);
    context.globalAlpha = alpha;
    context.lineWidth = Math.max(devicePixelRatio, width * this.#unit);
    context.lineCap = "round";
    context.setLineDash([]);
    context.beginPath();
    return context;
  }

  /** A cell's centre. */
  #point([r, c]) {
    const offsets = [c - this.area.left, r - this.area.top];
    return offsets.map((cells, axis) => this.#origin[axis] + (cells + 0.5) * this.#unit);
  }

  /** Snapped to whole pixels, so that the gaps between tiles are sharp and even. */
  #box([r, c], rows = 1, cols = 1) {
    const gap = this.#unit < 4 ? 0 : Math.max(1, Math.round(0.05 * this.#unit));
    const [x, y] = this.#point([r - 0.5, c - 0.5]).map(Math.round);
    const [right, bottom] = this.#point([r + rows - 0.5, c + cols - 0.5]).map(Math.round);
    const inset = Math.floor(gap / 2);
    return [x + inset, y + inset, right - x - gap, bottom - y - gap];
  }
}

function towards([r, c], [row, col], distance) {
  const share = distance / (Math.hypot(row - r, col - c) || 1);
  return [r + (row - r) * share, c + (col - c) * share];
}
