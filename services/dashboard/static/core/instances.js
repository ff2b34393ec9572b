// An instance's parameters: first its size, as R and C or as a square's N, and then any others.

export const isSquare = (puzzle) => puzzle.parameters[0] === "N";

export const sizeOf = (params) => ({ R: params.R ?? params.N, C: params.C ?? params.N });

/** A size as the puzzle's own parameters name it. */
export const sizeParams = (puzzle, { R, C }) => (isSquare(puzzle) ? { N: R } : { R, C });

export const sizeNames = (puzzle) => puzzle.parameters.slice(0, isSquare(puzzle) ? 1 : 2);

export const furtherNames = (puzzle) => puzzle.parameters.slice(sizeNames(puzzle).length);

export function furtherOf(params) {
  const size = "R" in params ? ["R", "C"] : ["N"];
  return Object.fromEntries(Object.entries(params).filter(([name]) => !size.includes(name)));
}

export const hasStart = (puzzle) => String(furtherNames(puzzle)) === "r0,c0";
