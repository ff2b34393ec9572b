// Paste an answer, and see whether it is right. The server reads and judges the text.

import { picture } from "../board/picture.js";
import { post } from "../core/api.js";
import { h, replace } from "../core/dom.js";
import { choosePuzzle } from "../core/puzzles.js";
import { remember, reveal } from "../core/router.js";
import { checkbox, enableWhile, instanceFields, instanceIn, textField } from "../parts/fields.js";
import { fillIn, form } from "../parts/forms.js";
import { card, puzzleHeader } from "../parts/layout.js";
import { verdictNotice } from "../parts/verdicts.js";

const NOTATIONS = "{0, 1, 2 }, JSON, tuples, pairs or plain numbers.\n{ } claims that none exists.";
/** An answer up to this long goes into the URL, so that its verdict can be shared. */
const LINKABLE_CHARACTERS = 1500;
/** The URL's names for the rest of a check. No parameter can be called the same. */
const UNCHECKED = { answer: null, "is-counted": null, "is-impossible": null };

export async function checkPage({ query, signal }) {
  const puzzle = choosePuzzle(query);
  const { params } = await puzzle.instanceIn(query, signal);
  const verdictRegion = h("div.stack", { role: "status" });
  const drawing = h("div.stack", placeholder());
  let edits = 0;

  async function submit(values) {
    const editsBefore = edits;
    const { answer: text = null, counted, impossible } = values;
    const params = instanceIn(puzzle, values);
    const body = { params, answer: text, counted: Boolean(counted) };
    const verdict = await post(`/v1/puzzles/${puzzle.id}/check`, body, { signal });
    const drawn = await picture(puzzle, { params, answer: verdict.answer, verdict });
    if (edits !== editsBefore || signal.aborted) return;

    const answer = text?.length <= LINKABLE_CHARACTERS ? text : null;
    remember({ ...params, answer, "is-counted": answer && counted, "is-impossible": impossible });
    const stored = h("a", { href: puzzle.answerUrl(params) }, "See the stored result");
    replace(drawing, card([puzzle.describe(params), stored], drawn));
    replace(verdictRegion, verdictNotice(verdict));
    reveal(verdictRegion);
  }

  /** A verdict is about what was checked. It leaves the page and the URL once that is edited. */
  function withdrawVerdict() {
    edits += 1;
    if (!verdictRegion.hasChildNodes()) return;
    replace(verdictRegion);
    replace(drawing, placeholder());
    remember({
      ...UNCHECKED,
      ...Object.fromEntries(puzzle.parameters.map((name) => [name, null])),
    });
  }

  const hint = puzzle.text ? "The answer, as a program would print it." : NOTATIONS;
  const attributes = { label: "Answer", tag: "textarea", rows: 7, placeholder: hint };
  const answerField = h("fieldset", textField("answer", attributes));
  const entry = form(
    { submit, draft: `check ${puzzle.id}` },
    instanceFields(puzzle, params),
    answerField,
    puzzle.text ? checkbox("impossible", "Claim that no answer exists") : checkbox("counted"),
    h("button.primary", "Check"),
  );
  entry.addEventListener("input", withdrawVerdict);

  // What the URL names counts for more than what was typed earlier.
  const named = puzzle.parameters.filter((name) => Object.hasOwn(query, name));
  fillIn(entry, Object.fromEntries(named.map((name) => [`param-${name}`, query[name]])));
  const { answer, "is-counted": counted = "", "is-impossible": impossible = "" } = query;
  if (answer || impossible) fillIn(entry, { answer, counted, impossible });
  enableWhile(entry, answerField, () => !entry.elements.impossible?.checked);
  if (answer || impossible) entry.dispatchEvent(new Event("submit"));

  return [
    puzzleHeader("Check", puzzle),
    h("div.narrow-and-wide", card("Your answer", entry), h("div.stack", verdictRegion, drawing)),
  ];
}

function placeholder() {
  return card("Verdict", h("p.empty", "Press Check to have the answer replayed."));
}
