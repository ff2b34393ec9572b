// An answer as a sequence of cells, indexed so that any moment of it can be drawn directly.

import { sizeOf } from "../core/instances.js";

const NEVER = 2 ** 31 - 1;

export class Route {
  #numbers;
  #width;
  #firstVisits;

  /** Only the moves before `illegalStep` count, and none from the first that leaves the grid. */
  constructor(params, numbers, numbersPerMove, illegalStep) {
    this.params = { ...params, ...sizeOf(params) };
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
