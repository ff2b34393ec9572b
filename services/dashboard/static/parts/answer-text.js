// An answer as text, to read, copy or save.

import { save } from "../core/api.js";
import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { copyButton } from "./forms.js";
import { icon } from "./icons.js";
import { card } from "./layout.js";

const SHOWN_NUMBERS = 5000;

/** It is written as the contest writes it, which `check` and `grade` read too. */
export function answerCard(answer, filename) {
  const text = () => `{${answer.join(", ")} }`;
  const isCut = answer.length > SHOWN_NUMBERS;
  const shown = isCut ? `{${answer.slice(0, SHOWN_NUMBERS).join(", ")}, …` : text();
  const onclick = () => save(new Blob([text(), "\n"]), `${filename}.txt`);
  const download = h("button.small", { onclick }, icon("download"), "Download");
  const note = `The first ${number(SHOWN_NUMBERS)} of ${number(answer.length)} numbers`;
  return card(
    ["Answer", h("div.actions", copyButton(text), download)],
    h("pre.answer", { tabindex: 0 }, shown),
    isCut && h("small", `${note}. Copy and Download give them all.`),
    !answer.length && h("small", "The empty answer says that none exists."),
  );
}
