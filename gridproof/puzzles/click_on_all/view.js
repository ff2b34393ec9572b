// How the dashboard draws the clicks: the cells around the latest one are out of bounds.

const TRAIL = 6;

export const legend = [
  { label: "Latest click", draw: (pen) => pen.disc([0, 0], 0.45, "blue") },
  { label: "Forbidden next", draw: (pen) => drawForbidden(pen, [0, 0]) },
  { label: "Clicked, with its move", draw: (pen) => pen.tile([0, 0], "blue-soft") },
];

export function drawScene(pen, { made, phase, cell, visit }) {
  const latest = cell(made - 1);
  for (const place of pen.cells()) {
    const step = visit(place);
    pen.tile(place, step === null ? "blank" : "blue-soft");
    if (latest && touch(place, latest)) drawForbidden(pen, place, step === null ? phase : 0);
    if (step !== null) pen.text(place, step, "blue");
  }
  for (let step = Math.max(1, made - TRAIL); step < made; step++) {
    const alpha = (0.55 * (step - made + TRAIL + 1)) / TRAIL;
    drawHop(pen, cell(step - 1), cell(step), alpha);
  }
  if (latest) {
    pen.disc(latest, 0.28 + 0.1 * phase, "blue");
    pen.text(latest, made - 1, "card");
  }
}

export const proofSteps = ({ explanation, certificate: { cell } }) => [
  {
    text: explanation,
    draw: (pen) => drawProof(pen, cell),
    legend: [
      { label: "Must be clicked", draw: (pen) => pen.disc([0, 0], 0.45, "violet") },
      { label: "Forbidden before and after it", draw: (pen) => drawForbidden(pen, [0, 0]) },
    ],
  },
];

function drawProof(pen, cell) {
  pen.tile(cell, "violet-soft");
  const others = [...pen.cells()].filter((place) => touch(place, cell));
  for (const place of others) drawForbidden(pen, place);
  for (const place of others) {
    pen.line(cell, place, "violet", { width: 0.04 });
    pen.disc(place, 0.09, "violet");
  }
  pen.disc(cell, 0.3, "violet");
}

function touch([r, c], [row, col]) {
  return Math.max(Math.abs(r - row), Math.abs(c - col)) === 1;
}

/** A cell that is already clicked keeps its colour, under the same stripes. */
function drawForbidden(pen, place, tint = 1) {
  pen.tile(place, "amber-soft", { alpha: tint });
  pen.hatch(place, "amber");
}

/** Curved, so that it passes the numbers in between instead of striking them out. */
function drawHop(pen, [r, c], [row, col], alpha) {
  const bend = 0.9 / Math.hypot(row - r, col - c);
  const via = [(r + row) / 2 - (col - c) * bend, (c + col) / 2 + (row - r) * bend];
  pen.line([r, c], [row, col], "blue", { via, width: 0.03, alpha, trim: 0.3 });
}
