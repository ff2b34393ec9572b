// Step or play through an answer, up to and including its first illegal move.

import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { remember } from "../core/router.js";
import { legend } from "./board.js";
import { ILLEGAL, markIllegal } from "./fault.js";
import { player } from "./player.js";
import { Route } from "./route.js";
import { Stage } from "./stage.js";
import { clamp } from "./viewport.js";

/** With a `verdict`, the replay opens at its end. With a `query`, the URL keeps the position. */
export function replay({ puzzle, view, params, answer, verdict, faultyStep, query }) {
  const route = new Route(params, answer, puzzle.numbers_per_move, faultyStep);
  const illegal = faultyStep === route.length && route.length < route.given;
  const last = route.length + Number(illegal);
  let scene, atFault;

  const grid = new Stage(route.params, {
    label: `The ${format.instance(params)} grid`,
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

  const asked = Number.parseInt(query?.moves ?? (verdict ? last : 0)) || 0;
  const controls = player({
    last,
    start: clamp(asked, 0, last),
    onFrame,
    onRest: query && ((moves) => remember({ moves })),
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
