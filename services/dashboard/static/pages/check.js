// Paste an answer, and see whether it is right. The server reads and judges the text.

import { picture } from "../board/picture.js";
import { post } from "../core/api.js";
import { h, replace } from "../core/dom.js";
import { choosePuzzle } from "../core/puzzles.js";
import { remember, reveal } from "../core/router.js";
import { checkbox, enableWhile, instanceFields, instanceIn, textField } from "../parts/fields.js";
import { fillIn, form } from "../parts/forms.js";
import { card, puzzleHeader } from "../parts/layout.js";
import { notice } from "../parts/status.js";
import { verdictNotice } from "../parts/verdicts.js";

const NOTATIONS = "{0, 1, 2 }, JSON, tuples, pairs or plain numbers.\n{ } claims that none exists.";
/** An answer goes into the URL, so that its verdict can be shared, unless a proxy might refuse it. */
const LINKABLE_BYTES = 4000;
const TOO_LONG = "This answer is too long for a link. The page’s address names only the instance.";
/** The URL's names for the rest of a check. No parameter can be called the same. */
const UNCHECKED = { answer: null, "answer-is": null, "is-counted": null, "is-impossible": null };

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

    const isTooLong = String(new URLSearchParams({ answer: text })).length > LINKABLE_BYTES;
    remember({
      ...params,
      answer: isTooLong ? null : text,
      "answer-is": isTooLong ? "too-long" : text === "" ? "empty" : null,
      "is-counted": counted,
      "is-impossible": impossible,
    });
    const stored = h("a", { href: puzzle.answerUrl(params) }, "See the stored result");
    replace(drawing, card([puzzle.describe(params), stored], drawn));
    replace(verdictRegion, verdictNotice(verdict), isTooLong && h("p.muted", TOO_LONG));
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
  const { "is-counted": counted = "", "is-impossible": impossible = "" } = query;
  const answer = query["answer-is"] === "empty" ? "" : query.answer;
  const isComplete = answer !== undefined || impossible;
  if (isComplete || query["answer-is"]) fillIn(entry, { answer, counted, impossible });
  enableWhile(entry, answerField, () => !entry.elements.impossible?.checked);
  if (isComplete) entry.dispatchEvent(new Event("submit"));
  else if (query["answer-is"] && !entry.elements.answer.value) {
    const advice = "It was too long for a link. Paste it here to check it again.";
    replace(verdictRegion, notice("warning", "This link leaves out the answer", advice));
  }

  return [
    puzzleHeader("Check", puzzle),
    h("div.narrow-and-wide", card("Your answer", entry), h("div.stack", verdictRegion, drawing)),
  ];
}

function placeholder() {
  return card("Verdict", h("p.empty", "Press Check to have the answer replayed."));
}
