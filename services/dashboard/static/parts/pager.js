// Links through a list that the API pages by cursor.

import { pathOf, url } from "../core/address.js";
import { h } from "../core/dom.js";

const REMEMBERED_PAGES = 40;

/** A cursor only leads on, so the URL also has a `trail` of the pages before this one. */
export function pager(query, { next_cursor }) {
  const trail = query.trail?.split(" ") ?? [];

  function link(text, cursors) {
    const place = { cursor: cursors.at(-1), trail: cursors.slice(-REMEMBERED_PAGES, -1).join(" ") };
    return h("a.button.small", { id: text, href: url(pathOf(), { ...query, ...place }) }, text);
  }

  return h(
    "div.actions.pager",
    trail.length > 0 && link("First page", []),
    query.cursor && link("Previous page", trail),
    next_cursor && link("Next page", [...trail, query.cursor, next_cursor].filter(Boolean)),
  );
}

/** One page of a list that is all here, in the shape of the API's pages. */
export function pageOf(all, { cursor }, size) {
  const start = Number(cursor) || 0;
  const end = start + size;
  return { items: all.slice(start, end), next_cursor: end < all.length ? String(end) : null };
}
