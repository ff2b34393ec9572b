// The fields that forms are made of, and how their values are read.

import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { isSquare, sizeNames } from "../core/instances.js";

const PARAMETER_LABELS = { R: "Rows", C: "Columns", r0: "Start row", c0: "Start column" };

const labelOf = (parameter) => PARAMETER_LABELS[parameter] ?? parameter;

export const field = (label, control) => h("label.field", h("span", label), control);

export function textField(label, name, attributes) {
  return field(label, h("input", { id: name, name, spellcheck: "false", ...attributes }));
}

/** `options` maps values to their labels. */
export function select(name, options, chosen, onchange) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", { id: name, name, onchange }, Object.entries(options).map(option));
}

/** Options for `select` that are labelled with their own values. */
export function optionsOf(values) {
  return Object.fromEntries(values.map((value) => [value, words(value)]));
}

export function checkbox(name, label) {
  return h("label.checkbox", h("input", { type: "checkbox", name, value: "true" }), label);
}

/** One number for each parameter of an instance. */
export function instanceFields(params, ...beside) {
  const fields = Object.entries(params).map(([name, value]) =>
    field(labelOf(name), h("input", { id: name, name, value, type: "number", required: true })),
  );
  return h("div.instance", fields, beside);
}

/** Inclusive bounds for a puzzle's sizes, at first its standard ones. `boundsOf` reads them. */
export function rangeFields(puzzle) {
  return sizeNames(puzzle).map((parameter) => {
    const [title, side] = [labelOf(parameter), isSquare(puzzle) ? "R" : parameter];
    const bound = (name, value, end) => {
      const attributes = { name, value, type: "number", min: 1, required: true };
      return h("input", { ...attributes, "aria-label": `${title} ${end}` });
    };
    const [low, high] = puzzle.domain[side];
    const bounds = [bound(side, low, "from"), "–", bound(`${side}-to`, high, "to")];
    return h("div.field", h("span", title), h("div.bounds", bounds));
  });
}

/** `R` and `C`, as jobs take them. A square puzzle's one range stands for both. */
export function boundsOf(values) {
  const bounds = (side) => [values[side], values[`${side}-to`]].map(Number);
  return { R: bounds("R"), C: bounds("C" in values ? "C" : "R") };
}

export function labelsField() {
  return textField("Labels", "labels", { placeholder: "build=41, team=red" });
}

/** The `key=value` pairs in a text, which commas separate. */
export function labelsIn(text = "") {
  const pairs = text.split(",").map((pair) => pair.trim()).filter(Boolean);
  const wrong = pairs.find((pair) => !pair.includes("="));
  if (wrong) {
    const error = new Error(`A label is written as key=value, which “${wrong}” is not.`);
    throw Object.assign(error, { field: "labels" });
  }
  return pairs.map((pair) => pair.replace(/\s*=\s*/, "="));
}
