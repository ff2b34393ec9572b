// Show the page that the URL names, and follow links without loading the document again.
//
// A page is an async function from `{ ...pathParameters, query, signal }` to its content. The
// old page stays until the new one is ready. `signal` aborts when the visitor moves on.

import { pathOf, ROOT, url } from "./address.js";
import { replace } from "./dom.js";

const IN_SIGHT_PIXELS = 160;

const outlet = document.getElementById("page");
const lastPlaces = new Map();
let routes = [];
let unknownPage;
let visit = new AbortController();
let shownUrl = null;

/** `table` pairs patterns such as `/jobs/:id` with pages. `fallback` is for any other path. */
export function startRouter(table, fallback) {
  routes = table.map(([pattern, page]) => ({
    pattern: new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`),
    page,
  }));
  unknownPage = fallback;
  document.addEventListener("click", followLink);
  addEventListener("popstate", ({ state }) => {
    const onlyHashChanged = pathOf() + location.search === shownUrl;
    if (!onlyHashChanged) reload(state?.scrollY);
  });
  reload();
}

/** Resolves once the new page is shown. */
export function navigate(href, scrollPosition) {
  lastPlaces.set(pathOf(), { href: shownUrl, scrollY });
  // The browser would restore the position before the page is there to be scrolled.
  history.replaceState({ scrollY }, "");
  history.pushState(null, "", ROOT + href);
  return reload(scrollPosition);
}

/** The attributes of a link back to `path` as the visitor left it: its page, filters and scroll. */
export function returnTo(path) {
  const place = lastPlaces.get(path);
  return { href: place?.href ?? path, "data-scroll": place?.scrollY };
}

/** Note details in the URL, without a new page or a new entry in the history. */
export function remember(details) {
  shownUrl = url(pathOf(), { ...currentQuery(), ...details });
  history.replaceState(history.state, "", ROOT + shownUrl);
}

export async function reload(scrollPosition) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const path = pathOf();
  const previousPath = shownUrl?.split("?")[0];
  shownUrl = path + location.search;

  const { pattern, page = unknownPage } = routeFor(path) ?? {};
  outlet.ariaBusy = "true";
  const content = await page({ ...pattern?.exec(path).groups, query: currentQuery(), signal });
  if (signal.aborted) return;

  outlet.ariaBusy = "false";
  replace(outlet, content);
  document.title = `${outlet.querySelector("h1").textContent} · gridproof`;
  if (previousPath && previousPath !== path) outlet.focus({ preventScroll: true });
  if (scrollPosition !== undefined) scrollTo(0, scrollPosition);
  else if (previousPath === path) reveal(subject());
  else if (previousPath) scrollTo(0, 0);
  outlet.querySelector("[autofocus]")?.focus();
}

/** Scroll to the top of an element, unless that is in sight already. */
export function reveal(element) {
  const top = element?.getBoundingClientRect().top;
  if (top < 0 || top > innerHeight - IN_SIGHT_PIXELS) element.scrollIntoView();
}

/** The part of a page that a new query has changed, such as the list whose pager was used. */
function subject() {
  return document.activeElement.closest("[data-subject]") ?? outlet.querySelector("[data-subject]");
}

function currentQuery() {
  return Object.fromEntries(new URLSearchParams(location.search));
}

function routeFor(path) {
  return routes.find(({ pattern }) => pattern.test(path));
}

function followLink(event) {
  const link = event.target.closest("a[href^='/']");
  const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (link && !modified && routeFor(pathOf(link))) {
    event.preventDefault();
    navigate(pathOf(link) + link.search, link.dataset.scroll);
  }
}
