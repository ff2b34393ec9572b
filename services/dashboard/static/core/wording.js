// The server words its messages for terminals and scripts too. Here they are worded for a page.

import { h, prose } from "./dom.js";
import * as format from "./format.js";
import { may } from "./session.js";

/** The label of each option of a job, by the API's name for it. */
export const OPTION_LABELS = {
  all: "Never sample",
  batch: "The program reads many cases in one run",
  column: "Columns",
  counted: "Each answer begins with a count of its numbers",
  encoding: "Encoding",
  keep_going: "Keep going after the first failure",
  main: "Main file",
  memory_limit: "Memory in MB",
  name_column: "Name columns",
  quick: "Judge only the edge cases and a sample",
  sample: "Sample size",
  seed: "Seed",
  sheet: "Sheet",
  time_limit: "Seconds for a case",
  unnamed: "A row without a name",
};

/** A validator of text lets Python's own errors say that an answer cannot be read. */
const UNREADABLE = [
  [/invalid literal for int\(\) with base \d+: (.*)/s, "$1 is not a whole number."],
  [/could not convert string to float: (.*)/s, "$1 is not a number."],
  [/not enough values to unpack.*/s, "it has too few parts."],
  [/too many values to unpack.*/s, "it has too many parts."],
  [/Exceeds the limit \(\d+ digits\).*/s, "a number has too many digits."],
];
const CRASH = /^(The (?:plug-in|worker|broker) .*?): ([A-Z]\w+(?::| \d+) .*)$/s;
const FLAG = /`--([a-z][a-z-]*)(?: ([^`]+))?`/g;
const BARE_FLAG = /(?<![\w-])--([a-z]+)(?![\w-])/g;
const SETTING = / \([^()]*GRIDPROOF_\w+\)/g;
/** Not one that is part of a word, a size, a fraction or a difference. */
const LONG_NUMBER = /(?<![\w×]|\w-|\d[.,])-?(\d{7,}|\d{1,3}(,\d{3}){4,})(?![\w×]|[.,]\d)/g;
/** What a message quotes is someone's own text, and stays as it is. */
const QUOTATION = /((?<!\w)'[^']*'|"[^"]*"|“[^”]*”|`[^`]*`)/;

/** A message as content. A Python error is folded away, since only a programmer can use it. */
export function explain(message) {
  if (typeof message !== "string") return message;
  const [, summary, error] = CRASH.exec(message) ?? [];
  if (!error) return prose(worded(message));
  const details = h("details", h("summary", "Technical details"), h("code", error));
  return [prose(worded(`${summary}.`)), details];
}

/** Why a job or an attempt failed. An error that nobody foresaw comes without a sentence. */
export function explainFailure(error) {
  return explain(/^[A-Z]\w+: /.test(error) ? `The worker failed: ${error}` : error);
}

function worded(message) {
  if (message.startsWith("The answer cannot be read: ")) {
    for (const [error, words] of UNREADABLE) message = message.replace(error, words);
  }
  const parts = message.replace(FLAG, asField).split(QUOTATION);
  return parts.map((part, i) => (i % 2 ? part : reworded(part))).join("");
}

function reworded(text) {
  return text
    .replace(BARE_FLAG, (flag, name) => (OPTION_LABELS[name] ? asField(flag, name) : flag))
    .replace(SETTING, (setting) => (may("admin") ? setting : ""))
    .replace(/(?<=\w=\d+)-(?=\d{7})/g, "..")
    .replace(LONG_NUMBER, asPower)
    .replace(/\b10\^\d+/g, format.raised);
}

/** In the browser, a flag of the command line is a field of a form. */
function asField(_, flag, value) {
  const label = OPTION_LABELS[flag.replaceAll("-", "_")] ?? format.words(flag);
  return value ? `“${label}” set to \`${value}\`` : `“${label}”`;
}

function asPower(written) {
  const digits = written.replaceAll(",", "");
  const shown = format.integer(digits);
  return shown === digits ? written : shown;
}
