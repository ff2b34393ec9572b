// A puzzle on the overview: its map, its last audit, and any damage.

import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { answerUrl } from "../core/puzzles.js";
import { coverageMap } from "./coverage.js";
import { mendButton } from "./damage.js";
import { card } from "./layout.js";
import { badge } from "./status.js";

export function puzzlePanel(puzzle) {
  const map = coverageMap(puzzle);
  const [share, health] = [h("span.muted"), h("div.audit")];
  const name = format.words(puzzle.id);
  const title = h("a", { href: answerUrl(puzzle.id), title: puzzle.rules }, name);

  async function refresh(store, signal) {
    await map.refresh(signal);
    const { verified, instances } = map.totals;
    const held = store.items.find((item) => item.puzzle === puzzle.id);
    patch(share, `${format.number(verified)} of ${format.number(instances)}`);
    patch(health, held && [damage(held), lastAudit(held)]);
  }

  const element = card([title, share], map.element, health);
  return { puzzle, totals: map.totals, refresh, element };
}

function lastAudit({ last_audit: job }) {
  if (!job) return h("p", "Never audited");
  const when = `Audited ${format.moment(job.finished_at)}`;
  return h("p", badge(job.verdict ?? job.state), h("a", { href: `/jobs/${job.id}/report` }, when));
}

/** The count takes in sizes that are too large for the map. */
function damage({ puzzle, damaged }) {
  const label = `${format.count(damaged, "result")} damaged`;
  return damaged > 0 && h("p", badge("failed", label), mendButton(puzzle));
}
