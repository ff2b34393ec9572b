// The shapes that pages share: headings, cards, figures, tables and tabs.

import { pathOf, url } from "../core/address.js";
import { h, prose } from "../core/dom.js";
import { words } from "../core/format.js";

export function pageHeader(title, subtitle, ...actions) {
  return h(
    "header.page-header",
    h("div", h("h1", title), h("p.muted", subtitle)),
    h("div.actions", actions),
  );
}

/** `heading` is a title, or a list of the title and what goes beside it. */
export function card(heading, ...content) {
  const [title, ...extras] = [heading].flat();
  return h("section.card", h("header", h("h2", title), extras), content);
}

/** Someone's text, exactly as it is. Without any, there is no card. */
export function textCard(title, text) {
  return text ? card(title, h("pre.output", { tabindex: 0 }, text)) : null;
}

/** A row of headline figures, each `[label, value, note]`. */
export function figures(...entries) {
  const figure = ([label, value, note]) =>
    h("div.figure", h("dt", label), h("dd.value", value), note && h("dd.note", note));
  return h("dl.figures", entries.filter(Boolean).map(figure));
}

/** Values by their labels. Those that are null are left out. */
export function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value !== null);
  return h("dl.facts", known.map(([label, value]) => h("div", h("dt", label), h("dd", value))));
}

/**
 * `columns` maps each title to a function from an item to its cell. A title that begins with "#"
 * heads a column of numbers. Cells carry their titles for phones, where rows are stacked.
 */
export function table(items, columns, whenEmpty) {
  if (!items.length) return h("p.empty", whenEmpty);
  const specs = Object.entries(columns).map(([key, render]) => ({
    title: key.replace("#", ""),
    style: key.startsWith("#") ? ".numeric" : "",
    render,
  }));
  const cells = (item, index) =>
    specs.map(({ title, style, render }) =>
      h(`td${style}`, { "data-title": title }, h("div", render(item, index))),
    );
  return h(
    "table",
    h("thead", h("tr", specs.map(({ title, style }) => h(`th${style}`, { scope: "col" }, title)))),
    h("tbody", items.map((item, index) => h("tr", cells(item, index)))),
  );
}

/** Links, each `[text, href, isCurrent]`. */
export function tabs(label, links) {
  const tab = ([text, href, isCurrent], index) =>
    h("a", { id: `${label}-tab-${index}`, href, "aria-current": isCurrent && "true" }, text);
  return h("nav.tabs", { "aria-label": label }, links.map(tab));
}

/** The top of a page that exists for each puzzle. It gives the rules, unless told otherwise. */
export function puzzleHeader(title, puzzles, current, subtitle) {
  const tab = ({ id }) => [words(id), url(pathOf(), { puzzle: id }), id === current.id];
  const rules = h("span.rules", { tabindex: 0 }, prose(current.rules));
  return pageHeader(title, subtitle ?? rules, tabs("Puzzle", puzzles.map(tab)));
}

export function progressBar(share, label) {
  return h("progress", { value: share, max: 1, "aria-label": label });
}
