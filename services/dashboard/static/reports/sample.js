// What a sample holds, in the reports of sweeps and judgings.

import { h, prose } from "../core/dom.js";
import { number } from "../core/format.js";
import { card, table } from "../parts/layout.js";

/** A card for a report's `sample`. A report of a whole range has none. */
export function sampleTable(summary) {
  if (!summary) return null;
  const { magnitudes, largest_solvable, shortfall } = summary;
  const values = Object.entries(largest_solvable ?? {}).map(([name, value]) => `${name}=${value}`);
  return card(
    "The sample",
    shortfall && h("p", prose(shortfall)),
    table(magnitudes, {
      "Largest parameter": ({ power }) => `up to ${power > 3 ? `10^${power}` : number(10 ** power)}`,
      "#Solvable": ({ solvable }) => number(solvable),
      "#Impossible": ({ impossible }) => number(impossible),
    }),
    h("p", h("b", "Largest solvable instance: "), values.join(", ") || "none was found"),
  );
}
