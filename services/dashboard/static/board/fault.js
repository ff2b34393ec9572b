// The mark on the cell that a verdict blames.

export const ILLEGAL = { label: "Illegal move", draw: (pen) => markIllegal(pen, [0, 0]) };

/** The mark keeps to a corner, because what the cell holds is why the move is illegal. */
export function markIllegal(pen, [r, c]) {
  const corner = [r - 0.25, c + 0.25];
  pen.tile([r, c], "red", { alpha: 0.18 });
  pen.frame([r, c], "red");
  pen.disc(corner, 0.2, "red");
  pen.cross(corner, 0.07, "card", { width: 0.05 });
}
