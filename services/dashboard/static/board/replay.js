// Step or play through an answer, up to and including its first illegal move.

import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { remember } from "../core/router.js";
import { legend } from "./board.js";
import { player } from "./player.js";
import { Stage } from "./stage.js";
import { clamp } from "./viewport.js";

const NEVER = 2 ** 31 - 1;

export const ILLEGAL = { label: "Illegal move", draw: (pen) => markIllegal(pen, [0, 0]) };

/** The mark keeps to a corner, because what the cell holds is why the move is illegal. */
export function markIllegal(pen, [r, c]) {
  const corner = [r - 0.25, c + 0.25];
  pen.tile([r, c], "red", { alpha: 0.18 });
  pen.frame([r, c], "red");
  pen.disc(corner, 0.2, "red");
  pen.cross(corner, 0.07, "card", { width: 0.05 });
}

/** With a `verdict`, the replay opens at its end. With a `query`, the URL keeps the position. */
export function replay({ puzzle, view, params, answer, verdict, faultyStep, query }) {
  const sized = { ...params, ...puzzle.sizeOf(params) };
  const route = new Route(sized, answer, puzzle.numbers_per_move, faultyStep);
  const illegal = faultyStep === route.length && route.length < route.given;
  const last = route.length + Number(illegal);
  let scene, atFault;

  const grid = new Stage(route.params, {
    label: `The ${puzzle.describe(params)} grid`,
    isDone: (cell) => scene.visit(cell) !== null,
    paint(pen) {
      view.drawScene(pen, scene);
      if (atFault) drawFault(pen, route);
    },
  });
  const caption = h("p.caption");

  function onFrame(position, phase, playing) {
    atFault = position > route.length;
    scene = atFault ? route.scene(route.length, 1) : route.scene(position, phase);
    const latest = position ? route.cell(position - 1) : [params.r0 ?? 0, params.c0 ?? 0];
    grid.show(nearestInside(latest, route.params));
    caption.ariaLive = playing ? "off" : "polite";
    patch(
      caption,
      h(atFault ? "strong.illegal" : "strong", describeMove(route, position - 1, atFault)),
      h("span.muted", `${format.number(scene.made)} of ${format.count(route.given, "move")} made`),
    );
  }

  const asked = Number.parseInt(query?.["moves-made"] ?? (verdict ? last : 0)) || 0;
  const controls = player({
    last,
    start: clamp(asked, 0, last),
    onFrame,
    onRest: query && ((moves) => remember({ "moves-made": moves })),
  });
  const entries = illegal ? [...view.legend, ILLEGAL] : view.legend;
  return h("div.replay", grid, caption, controls, legend(entries));
}

/** Moves are numbered from 0, as in verdicts. */
function describeMove(route, step, atFault) {
  if (step < 0) return "Before the first move";
  const cell = route.cell(step);
  const move = `Move ${format.number(step)}: ${format.cell(cell)}`;
  if (!atFault) return move;
  return `${move} is ${route.contains(cell) ? "illegal" : "outside the grid"}`;
}

function drawFault(pen, route) {
  const target = route.cell(route.length);
  // A move off the grid is drawn up to the edge that it crosses.
  const end = nearestInside(target, route.params, 0.5);
  if (route.length) pen.line(route.cell(route.length - 1), end, "red", { dashed: true, trim: 0.3 });
  if (route.contains(target)) markIllegal(pen, target);
  else pen.disc(end, 0.25, "red");
  if (pen.cellPixels < 20) pen.ring(end, 18 / pen.cellPixels, "red", { width: 0.2 });
}

function nearestInside([r, c], { R, C }, overhang = 0) {
  const within = (n, side) => clamp(n, -overhang, side - 1 + overhang);
  return [within(r, R), within(c, C)];
}

/** An answer as a sequence of cells, indexed so that any moment of it can be drawn directly. */
class Route {
  #numbers;
  #width;
  #firstVisits;

  /** Only the moves before `illegalStep` count, and none from the first that leaves the grid. */
  constructor(params, numbers, numbersPerMove, illegalStep) {
    this.params = params;
    const { R, C } = this.params;
    this.#numbers = numbers;
    this.#width = numbersPerMove;
    this.#firstVisits = new Int32Array(R * C).fill(NEVER);
    this.given = Math.floor(numbers.length / numbersPerMove);

    const limit = Math.min(this.given, illegalStep ?? Infinity);
    for (this.length = 0; this.length < limit; this.length++) {
      const cell = this.cell(this.length);
      if (!this.contains(cell)) break;
      const index = cell[0] * C + cell[1];
      this.#firstVisits[index] = Math.min(this.#firstVisits[index], this.length);
    }
  }

  /** Where a move goes. */
  cell(step) {
    if (this.#width === 2) return [this.#numbers[2 * step], this.#numbers[2 * step + 1]];
    const r = Math.floor(this.#numbers[step] / this.params.C);
    return [r, this.#numbers[step] - r * this.params.C];
  }

  contains([r, c]) {
    return r >= 0 && r < this.params.R && c >= 0 && c < this.params.C;
  }

  /** What a view draws: the grid after `made` moves, the last of them `phase` of the way done. */
  scene(made, phase) {
    return {
      params: this.params,
      made,
      phase,
      cell: (step) => (step >= 0 && step < made ? this.cell(step) : null),
      visit: (cell) => {
        if (!this.contains(cell)) return null;
        const step = this.#firstVisits[cell[0] * this.params.C + cell[1]];
        return step < made ? step : null;
      },
    };
  }
}
