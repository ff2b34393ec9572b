// The installed puzzles, and the URLs of what belongs to them.

import { ROOT, url } from "./address.js";
import { read } from "./api.js";
import { furtherNames, hasStart, sizeNames, sizeOf, sizeParams } from "./instances.js";

/** The puzzles, and the one that `query` names or else the first. */
export async function choosePuzzle(query, signal) {
  const { items: puzzles, unavailable } = await read("/v1/puzzles", signal);
  const id = query.puzzle ?? puzzles[0].id;
  const puzzle = puzzles.find((candidate) => candidate.id === id);
  if (!puzzle) throw new Error(unavailable[id] ?? `There is no puzzle named ${id}.`);
  return { puzzles, puzzle };
}

/** How to draw the puzzle. `board/generic-view.js` describes what comes back. */
export const loadView = (puzzle) => import(`${ROOT}/dashboard/views/${puzzle.id}.js`);

/**
 * The instance that `values` name, as `params`. What they leave out comes from a grid that draws
 * well. `ranges` has the values that each of a plug-in's own parameters may take on that grid.
 */
export async function chooseInstance(puzzle, values, signal) {
  const within = ([low, high], side) => Math.min(Math.max(low, side), high);
  const { R, C } = puzzle.domain;
  const usual = sizeParams(puzzle, { R: within(R, 5), C: within(C, 7) });
  const pick = (names, fallback) =>
    Object.fromEntries(names.map((name) => [name, Number(values[name] ?? fallback(name))]));

  const size = pick(sizeNames(puzzle), (name) => usual[name]);
  const ranges = await rangesOn(puzzle, size, signal);
  const further = pick(furtherNames(puzzle), (name) => ranges[name]?.first ?? 0);
  return { params: { ...size, ...further }, ranges };
}

export const answerUrl = (puzzleId, params) => url("/answers", { puzzle: puzzleId, ...params });

/** A size that the server refuses has none. Looking the instance up will say why. */
async function rangesOn(puzzle, size, signal) {
  if (hasStart(puzzle) || !furtherNames(puzzle).length) return {};
  try {
    return (await read(url(`/v1/puzzles/${puzzle.id}/ranges`, sizeOf(size)), signal)).ranges;
  } catch (error) {
    if (error.field) return {};
    throw error;
  }
}
