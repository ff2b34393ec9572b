// How a puzzle is drawn when it has no view of its own: the cells, in the order visited.
//
// A `view.js` in a puzzle's folder exports the same names, and imports nothing:
//
//   drawScene(pen, scene)   one moment of a replay
//   legend                  a list of { label, draw(pen) } for the cell [0, 0]
//   proofSteps(result)      why a grid is impossible, if any is: { text, draw(pen), legend } each
//
// `pen` is described in pen.js. A scene has `params`, the number of moves `made`, the `phase`
// from 0 to 1 of the last one, `cell(step)` for where a move went and `visit(cell)` for the step
// that reached a cell. The last two give null for what has not happened.

const TRAIL = 12;

export const legend = [
  { label: "Latest move", draw: (pen) => pen.tile([0, 0], "blue") },
  { label: "Visited, with its move", draw: (pen) => drawCell(pen, [0, 0], 0) },
  { label: "Not visited", draw: (pen) => drawCell(pen, [0, 0], null) },
];

export function drawScene(pen, { made, phase, cell, visit }) {
  for (const place of pen.cells()) drawCell(pen, place, visit(place));
  for (let step = Math.max(1, made - TRAIL); step < made; step++) {
    const alpha = (0.7 * (step - made + TRAIL + 1)) / TRAIL;
    pen.line(cell(step - 1), cell(step), "blue", { width: 0.03, alpha, trim: 0.25 });
  }
  if (made) {
    pen.tile(cell(made - 1), "blue", { alpha: phase });
    pen.text(cell(made - 1), made - 1, "card");
  }
}

export const proofSteps = ({ explanation }) => [
  {
    text: explanation || "The proof was checked against the grid.",
    draw: drawImpossible,
    legend: [{ label: "This grid has no answer", draw: drawImpossible }],
  },
];

function drawImpossible(pen) {
  for (const place of pen.cells()) {
    pen.tile(place, "violet-soft");
    pen.hatch(place, "violet");
  }
}

function drawCell(pen, place, step) {
  pen.tile(place, step === null ? "blank" : "blue-soft");
  if (step === null) pen.disc(place, 0.06, "faint");
  else pen.text(place, step, "blue");
}
