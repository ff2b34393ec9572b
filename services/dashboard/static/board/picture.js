// Draw an answer in the way that its puzzle asks for.

import { h } from "../core/dom.js";
import { loadView } from "../core/puzzles.js";
import { replay } from "./replay.js";
import { values } from "./values.js";

const DRAWINGS = { tour: replay, values };

/** `verdict` is given for an answer that was checked. With a `query`, the URL keeps the move. */
export async function picture(puzzle, { params, answer, verdict, query }) {
  if (!answer?.length) return h("p.empty", whyNothing(answer, verdict));
  if (!DRAWINGS[puzzle.picture]) return h("p.empty", "This puzzle’s answers have no picture.");
  const faultyStep = verdict?.step ?? verdict?.first_illegal?.step ?? undefined;
  const view = await loadView(puzzle);
  if ("moves" in params) query = undefined; // the URL needs that name for the instance
  return DRAWINGS[puzzle.picture]({ puzzle, view, params, answer, verdict, faultyStep, query });
}

function whyNothing(answer, { code }) {
  if (answer) return "An empty answer has nothing to draw.";
  if (code === "malformed") return "There is nothing to draw until the answer can be read.";
  return "There is nothing to draw: no answer was given, or it is too large.";
}
