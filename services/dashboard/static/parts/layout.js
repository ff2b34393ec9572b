// The shapes that pages share: headings, cards, figures, tables, tabs and pagers.

import { pathOf, url } from "../core/address.js";
import { h, prose } from "../core/dom.js";
import { catalogue } from "../core/puzzles.js";

const REMEMBERED_PAGES = 20;

export function pageHeader(title, subtitle, ...actions) {
  return h(
    "header.page-header",
    h("div", h("h1", title), h("p.muted", subtitle)),
    actionGroup(actions),
  );
}

/** Buttons that come and go. The group takes the focus when the one that had it is gone. */
export const actionGroup = (...buttons) => h("div.actions", { tabindex: -1 }, buttons);

/** `heading` is a title, or a list of the title and what goes beside it. */
export function card(heading, ...content) {
  const [title, ...extras] = [heading].flat();
  return h("section.card", h("header", h("h2", title), extras), content);
}

/** The part of a page that its query is about. It is scrolled into sight when that changes. */
export const subject = (...content) => h("div.stack", { "data-subject": true }, content);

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

/** Values by their labels. Those that are null or undefined are left out. */
export function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value !== null && value !== undefined);
  return h(
    "dl.facts",
    known.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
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
    h(
      "thead",
      h(
        "tr",
        specs.map(({ title, style }) => h(`th${style}`, { scope: "col" }, title)),
      ),
    ),
    h(
      "tbody",
      items.map((item, index) => h("tr", cells(item, index))),
    ),
  );
}

/** Links, each `[text, href, isCurrent]`. */
export function tabs(label, links) {
  const tab = ([text, href, isCurrent], index) =>
    h("a", { id: `${label}-tab-${index}`, href, "aria-current": isCurrent && "true" }, text);
  return h("nav.tabs", { "aria-label": label }, links.map(tab));
}

/** The top of a page that exists for each puzzle. It gives the rules, unless told otherwise. */
export function puzzleHeader(title, puzzle, subtitle) {
  const tab = ({ id, name }) => [name, url(pathOf(), { puzzle: id }), id === puzzle.id];
  const rules = h("span.rules", { tabindex: 0 }, prose(puzzle.rules));
  return pageHeader(title, subtitle ?? rules, tabs("Puzzle", catalogue.puzzles.map(tab)));
}

export function progressBar(share, label) {
  return h("progress", { value: share, max: 1, "aria-label": label });
}

/**
 * The place in one of a page's lists. A cursor only leads forward, so the URL keeps those of the
 * earlier pages too, under the list's own `name`.
 */
export class Pager {
  constructor(name, query) {
    this.key = `${name}-page`;
    this.query = query;
    this.cursors = query[this.key]?.split(" ") ?? [];
    this.cursor = this.cursors.at(-1);
  }

  /** This page of a list that is all here, in the shape of the API's pages. */
  slice(all, size) {
    const start = Number(this.cursor ?? 0);
    const end = start + size;
    return { items: all.slice(start, end), next_cursor: end < all.length ? String(end) : null };
  }

  /** Links that lead nowhere stay in place, so that the keyboard's focus does too. */
  links({ next_cursor }) {
    if (!this.cursor && !next_cursor) return null;
    const link = (text, cursors) => {
      const place = { [this.key]: cursors?.slice(-REMEMBERED_PAGES).join(" ") };
      const target = cursors
        ? { href: url(pathOf(), { ...this.query, ...place }) }
        : { role: "link", tabindex: 0, "aria-disabled": "true" };
      return h("a.button.small", { id: `${this.key} ${text}`, ...target }, text);
    };
    return h(
      "div.actions.pager",
      link("First page", this.cursor && []),
      link("Previous page", this.cursor && this.cursors.slice(0, -1)),
      link("Next page", next_cursor ? [...this.cursors, next_cursor] : null),
    );
  }
}
