// How the dashboard draws the coins: each one taken turns its neighbours over.

const HEADS = { face: "gold", rim: "gold-deep", letter: "H" };
const TAILS = { face: "silver", rim: "silver-deep", letter: "T" };
const ACROSS = { way: [0, 1], colour: "violet" };
const DOWN = { way: [1, 0], colour: "blue" };

export const legend = [
  { label: "Heads: may be taken", draw: (pen) => drawCoin(pen, [0, 0], HEADS, { size: 1.25 }) },
  { label: "Tails", draw: (pen) => drawCoin(pen, [0, 0], TAILS, { size: 1.25 }) },
  { label: "Taken, with its move", draw: (pen) => pen.tile([0, 0], "green-soft") },
];

export function drawScene(pen, { made, phase, visit }) {
  for (const cell of pen.cells()) {
    const taken = visit(cell);
    const flips = neighbours(cell).map(visit).filter((step) => step !== null);
    pen.tile(cell, taken === null ? "blank" : "green-soft");

    if (taken === null) {
      // A turning coin shows its old face until it stands on its edge.
      const turned = flips.includes(made - 1) ? phase : 1;
      const side = sideAfter(cell, flips.length - Number(turned < 0.5));
      drawCoin(pen, cell, side, { squeeze: Math.abs(Math.cos(Math.PI * turned)) });
      continue;
    }
    pen.text(cell, taken, "green-deep");
    if (taken === made - 1) {
      pen.frame(cell, "green");
      if (phase < 1) drawCoin(pen, cell, HEADS, { size: 1 - phase });
    }
  }
}

/** The flips counted in two ways: by the links that cause them, and by the coins that need them. */
export function proofSteps({ params: { R, C }, certificate: { pairs, tails } }) {
  const n = (value) => value.toLocaleString("en");
  const linkKey = (label, { way: [r, c], colour }) => ({
    label,
    draw: (pen) => pen.line([-0.35 * r, -0.35 * c], [0.35 * r, 0.35 * c], colour, { width: 0.22 }),
  });
  const coinKey = (label, side) => ({
    label,
    draw: (pen) => drawCoin(pen, [0, 0], side, { size: 1.25 }),
  });
  const pairKey = (label, colour) => ({ label, draw: (pen) => pen.frame([0, 0], colour) });
  const links = [linkKey("Side by side", ACROSS), linkKey("One above the other", DOWN)];
  const totals = [pairKey("Odd + odd is even", "green"), pairKey("Even + odd is odd", "red")];

  const step = (text, legend, ...layers) => ({
    text,
    legend,
    draw: (pen) => layers.forEach((layer) => layer(pen)),
  });
  const linking = (direction) => (pen) => drawLinks(pen, pen.cells(), direction, R, C);
  return [
    step(
      "Suppose that every coin can be taken. We count all the flips, in two ways.",
      [coinKey("Begins heads up", HEADS), coinKey("Begins tails up", TAILS)],
      drawStart,
    ),
    step(
      "Link two neighbours. The one taken first flips the other, so a link is exactly one flip.",
      [linkKey("One link, one flip", ACROSS)],
      (pen) => drawLinks(pen, [[0, 0]], ACROSS, R, C),
      drawStart,
    ),
    step(
      `Across, ${n(R)} rows have ${n(C - 1)} each: ${n(R * (C - 1))} links.`,
      links.slice(0, 1),
      linking(ACROSS),
      drawStart,
    ),
    step(
      `Down, ${n(C)} columns have ${n(R - 1)} each: ${n(C * (R - 1))} more. ` +
        `That makes ${n(pairs)} flips, an even number.`,
      links,
      linking(ACROSS),
      linking(DOWN),
      drawStart,
    ),
    step(
      "Now count by coins. A coin is taken heads up. So coin 0 needs an even number of flips, " +
        `and each of the other ${n(tails)} an odd number.`,
      [coinKey("Needs an even number", HEADS), coinKey("Needs an odd number", TAILS)],
      drawNeeds,
    ),
    step(
      "Add them up two by two. Each two make an even number, but for the first two, " +
        "which make an odd one. So the total is odd.",
      totals,
      drawTwos,
      drawNeeds,
    ),
    step(
      `The links make ${n(pairs)} flips, but the coins need an odd number. ` +
        "Both cannot hold, so no answer exists.",
      [linkKey("Links: an even total", ACROSS), pairKey("Coins: an odd total", "red")],
      linking(ACROSS),
      linking({ ...DOWN, colour: ACROSS.colour }),
      (pen) => pen.frame([0, 0], "red", { cols: 2, width: 0.05 }),
      drawNeeds,
    ),
  ];
}

function drawStart(pen) {
  for (const cell of pen.cells()) drawCoin(pen, cell, sideAfter(cell, 0), { size: 0.8 });
}

function drawLinks(pen, cells, { way, colour }, R, C) {
  for (const [r, c] of cells) {
    const [row, col] = [r + way[0], c + way[1]];
    if (row < R && col < C) pen.line([r, c], [row, col], colour, { width: 0.11 });
  }
}

function drawNeeds(pen) {
  for (const cell of pen.cells()) {
    const side = sideAfter(cell, 0);
    drawCoin(pen, cell, { ...side, letter: "" }, { size: 0.95 });
    pen.text(cell, side === HEADS ? "even" : "odd", side.rim, { size: 0.24 });
  }
}

/** An impossible grid has an even number of columns, so each row splits into twos. */
function drawTwos(pen) {
  for (const [r, c] of pen.cells()) {
    pen.frame([r, c - (c % 2)], r === 0 && c < 2 ? "red" : "green", { cols: 2, width: 0.05 });
  }
}

function neighbours([r, c]) {
  return [[r - 1, c], [r + 1, c], [r, c - 1], [r, c + 1]];
}

function sideAfter([r, c], flips) {
  const beganHeads = r === 0 && c === 0;
  return beganHeads === (flips % 2 === 0) ? HEADS : TAILS;
}

/** Where letters are too small to read, tails are told from heads by being hollow. */
function drawCoin(pen, cell, { face, rim, letter }, { size = 1, squeeze = 1 }) {
  const radius = 0.37 * size;
  const hollow = face === TAILS.face && pen.cellPixels * size < 22;
  pen.disc(cell, radius, hollow ? "card" : face, { squeeze });
  pen.ring(cell, radius, rim, { squeeze, width: 0.025, alpha: 0.55 });
  if (squeeze > 0.6) pen.text(cell, letter, rim, { size: 0.35 * size, weight: 700 });
}
