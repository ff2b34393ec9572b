// Paste an answer, and see its first illegal move. The server reads and judges the text.

import { picture } from "../board/picture.js";
import { read } from "../core/api.js";
import { h, replace } from "../core/dom.js";
import { keepInput } from "../core/drafts.js";
import * as format from "../core/format.js";
import { answerUrl, chooseInstance, choosePuzzle } from "../core/puzzles.js";
import { remember, reveal } from "../core/router.js";
import { checkbox, field, instanceFields } from "../parts/fields.js";
import { form } from "../parts/forms.js";
import { card, puzzleHeader } from "../parts/layout.js";
import { verdictNotice } from "../parts/status.js";

const NOTATIONS = "{0, 1, 2 }, JSON, tuples, pairs or plain numbers.\n{ } claims that none exists.";
/** An answer up to this long goes into the URL, so that its verdict can be shared. */
const LINKABLE_CHARACTERS = 1500;

export async function checkPage({ query, signal }) {
  const { puzzles, puzzle } = await choosePuzzle(query, signal);
  const verdictRegion = h("div.stack", { role: "status" });
  const drawing = h("div", card("Replay", h("p.empty", "The answer will be drawn here.")));

  async function check({ answer: text, counted, ...values }) {
    const params = Object.fromEntries(puzzle.parameters.map((name) => [name, +values[name]]));
    replace(verdictRegion);
    replace(drawing);
    const body = { params, answer: text, counted: Boolean(counted) };
    const verdict = await read(`/v1/puzzles/${puzzle.id}/check`, signal, body);
    const { answer } = verdict;
    const numbers = answer && `{${answer}}`;
    remember({ ...params, answer: numbers?.length <= LINKABLE_CHARACTERS ? numbers : null });

    const stored = h("a", { href: answerUrl(puzzle.id, params) }, "See the stored result");
    const heading = [format.instance(params), stored];
    replace(drawing, card(heading, await picture(puzzle, { params, answer, verdict })));
    replace(verdictRegion, verdictNotice(verdict));
    reveal(verdictRegion);
  }

  const { params } = await chooseInstance(puzzle, query, signal);
  const attributes = { name: "answer", rows: 7, placeholder: NOTATIONS, spellcheck: "false" };
  const entry = form(
    check,
    instanceFields(params),
    field("Answer", h("textarea", attributes)),
    checkbox("counted", "It begins with a count of its numbers"),
    h("button.primary", "Check"),
  );
  keepInput("check", entry);
  // What the URL names counts for more than what was typed earlier.
  for (const name of [...puzzle.parameters, "answer"]) {
    if (name in query) entry.elements.namedItem(name).value = query[name];
  }
  if (query.answer) {
    entry.elements.counted.checked = false;
    entry.dispatchEvent(new Event("submit"));
  }

  return [
    puzzleHeader("Check", puzzles, puzzle),
    h("div.narrow-and-wide", card("Your answer", entry), h("div.stack", verdictRegion, drawing)),
  ];
}
