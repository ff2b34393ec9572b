// The sizes in which an audit found damage, and the button that mends them.

import { read } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { choosePuzzle } from "../core/puzzles.js";
import { may } from "../core/session.js";
import { sizeLinks } from "./coverage.js";
import { actionButton, startJob } from "./forms.js";
import { card } from "./layout.js";
import { pageOf, pager } from "./pager.js";
import { badge } from "./status.js";

const PAGE_SIZE = 300;

export function mendButton(puzzleId) {
  const mend = () => startJob({ puzzle: puzzleId, damaged: true });
  const attributes = { id: `mend-${puzzleId}` };
  return may("submit") && actionButton("button.small", attributes, "Mend the damage", mend);
}

export async function damageCard(report, { query, signal }) {
  const [{ puzzle }, store] = await Promise.all([
    choosePuzzle(report, signal),
    read("/v1/store", signal),
  ]);
  const remains = store.items.some((held) => held.puzzle === puzzle.id && held.damaged > 0);
  const page = pageOf(report.damaged, query, PAGE_SIZE);
  const heading = [
    format.count(report.damaged.length, "damaged size"),
    remains ? mendButton(puzzle.id) : badge("verified", "Mended since"),
  ];
  const links = h("p.damaged", sizeLinks(puzzle, page.items));
  return h("div", { "data-subject": true }, card(heading, links, pager(query, page)));
}
