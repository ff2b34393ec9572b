// The fields that forms are made of, and how their values are read.
//
// A control's `data-field` lists the names by which an error may blame it.

import { Problem } from "../core/api.js";
import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { OPTION_LABELS } from "../core/wording.js";

/** The server begins a message with its own name for the value at fault. A form has a label. */
export function withLabel({ message, field }, label) {
  const isNamed = label && message.startsWith(`${field} `);
  return isNamed ? label + message.slice(field.length) : message;
}

const QUOTED = /"(?:[^"\\]|\\["\\])*"/.source;
/** A label ends at a comma, or where a space is followed by another key. */
const LABEL = RegExp(String.raw`(?:${QUOTED}|(?!;?\s+[^\s,="]+\s*=)[^,])+`, "g");

const named = (name) => ({ id: name, name, "data-field": name });

export const field = (label, control) => h("label.field", h("span", label), control);

export function textField(
  name,
  { label = OPTION_LABELS[name], tag = "input", ...attributes } = {},
) {
  return field(label, h(tag, { ...named(name), spellcheck: "false", ...attributes }));
}

/** `options` pairs each value with its text. */
export function selectField(name, options, { label = OPTION_LABELS[name], required } = {}) {
  const choices = options.map(([value, text]) => h("option", { value }, text));
  return field(label, h("select", { ...named(name), required }, choices));
}

export function checkbox(name, label = OPTION_LABELS[name], attributes = { value: "true" }) {
  const box = h("input", { type: "checkbox", name, ...attributes });
  return h("label.checkbox", box, h("span", label));
}

/** Enable `fieldset` only while `isNeeded()`. A disabled field is neither sent nor checked. */
export function enableWhile(form, fieldset, isNeeded) {
  const update = () => (fieldset.disabled = !isNeeded());
  form.addEventListener("change", update);
  update();
}

/** It is a text field, because the browser's number field rounds large values. */
function integerInput(name, parameter, attributes) {
  const common = { id: name, name, autocomplete: "off", spellcheck: "false" };
  return h("input.integer", { ...common, "data-field": `${name} ${parameter}`, ...attributes });
}

function readInteger(values, name, label) {
  const value = format.parseInteger(values[name]);
  if (value !== null) return value;
  const detail = `${label} must be a whole number, such as 12, -3 or 10^9.`;
  throw new Problem({ detail, field: name });
}

/** A field for each parameter of an instance. `instanceIn` reads them. */
export function instanceFields(puzzle, params, ...beside) {
  const fields = Object.entries(params).map(([name, value]) =>
    field(
      puzzle.labelOf(name),
      integerInput(`param-${name}`, name, { value: format.typed(value), required: true }),
    ),
  );
  return h(puzzle.isGrid ? "div.instance.short" : "div.instance", fields, beside);
}

export function instanceIn(puzzle, values) {
  const entry = (name) => [name, readInteger(values, `param-${name}`, puzzle.labelOf(name))];
  return Object.fromEntries(puzzle.parameters.map(entry));
}

/** Inclusive bounds on a puzzle's parameters, at first its standard ones. `whereIn` reads them. */
export function boundsFields(puzzle) {
  return puzzle.boundedParameters.map((name) => {
    const [label, standard] = [puzzle.labelOf(name), puzzle.domain.where[name]];
    const [from, to] = ["from", "to"].map((end, i) =>
      integerInput(`${end}-${name}`, name, {
        value: standard && format.typed(standard[i]),
        placeholder: "Any",
        "aria-label": `${label} ${end}`,
      }),
    );
    return h("div.field", h("span", label), h("div.bounds", from, "to", to));
  });
}

/** A parameter whose two fields are both empty is not bounded. */
export function whereIn(puzzle, values) {
  const isBounded = (name) => (values[`from-${name}`] + values[`to-${name}`]).trim();
  const boundsOf = (name) =>
    ["from", "to"].map((end) => readInteger(values, `${end}-${name}`, `Each end of ${name}`));
  const names = puzzle.boundedParameters.filter(isBounded);
  return Object.fromEntries(names.map((name) => [name, boundsOf(name)]));
}

/** For a puzzle that may have too many instances to try them all. `sampleIn` reads them. */
export function sampleFields(puzzle) {
  const optional = (name) => textField(name, { placeholder: "The default", class: "integer" });
  const note = "A sample gives a quick look. A range too large to try in full is sampled anyway.";
  const fields = h("div.fields", optional("sample"), optional("seed"));
  return puzzle.offersSamples && [fields, h("small", note), checkbox("all")];
}

export function sampleIn(values) {
  const names = ["sample", "seed"].filter((name) => values[name]?.trim());
  const entry = (name) => [name, readInteger(values, name, OPTION_LABELS[name])];
  return { ...Object.fromEntries(names.map(entry)), ...(values.all && { all: true }) };
}

/** Labels are written in this one way, whether they are given to a job or searched for. */
export function labelsField() {
  const attributes = { placeholder: "build=41, team=red", "data-field": "label labels" };
  return textField("labels", { label: "Labels", ...attributes });
}

/** A value is quoted if it would not be read back otherwise. */
export function writeLabel([key, value]) {
  return `${key}=${/[,"]|^\s|\s$|\s.*=/.test(value) ? JSON.stringify(value) : value}`;
}

/** The `[key, value]` pairs in the text of a `labelsField`. */
export function labelsIn(text = "") {
  const entries = (text.match(LABEL) ?? []).filter((entry) => entry.trim()).map(readLabel);
  const last = new Map(entries);
  const [key] = entries.find(([key, value]) => last.get(key) !== value) ?? [];
  if (key)
    throw new Problem({ detail: `The label “${key}” is given two values.`, field: "labels" });
  return entries;
}

function readLabel(entry) {
  const [key, value] = entry.split(/=(.*)/, 2).map((part) => part.trim());
  if (value === undefined) {
    const detail = `A label is written like build=41, which “${key}” is not.`;
    throw new Problem({ detail, field: "labels" });
  }
  return [key, RegExp(`^${QUOTED}$`).test(value) ? JSON.parse(value) : value];
}

/** The same, as a query takes them. */
export const labelQuery = (text) => labelsIn(text).map((pair) => pair.join("="));
