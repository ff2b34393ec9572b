// What a sample holds, in the reports of sweeps and judgings.

import { h } from "../core/dom.js";
import { integer, number, raised } from "../core/format.js";
import { explain } from "../core/wording.js";
import { card, table } from "../parts/layout.js";

const limit = (power) => (power > 3 ? raised(`10^${power}`) : number(10 ** power));

/** A card for a report's `sample`. A report of a whole range has none. */
export function sampleTable(summary) {
  if (!summary) return null;
  const { magnitudes, largest_solvable, shortfall } = summary;
  const values = Object.entries(largest_solvable ?? {}).map(([name, n]) => `${name}=${integer(n)}`);
  return card(
    "The sample",
    shortfall && h("p", explain(shortfall)),
    table(magnitudes, {
      "Largest parameter": ({ power }) => `up to ${limit(power)}`,
      "#Solvable": ({ solvable }) => number(solvable),
      "#Impossible": ({ impossible }) => number(impossible),
    }),
    h("p", h("b", "Largest solvable instance: "), values.join(", ") || "none was found"),
  );
}
