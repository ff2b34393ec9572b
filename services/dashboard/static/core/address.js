// Addresses. Everywhere else a path is written as the server sees it, such as `/jobs`. A proxy may
// show the server under a longer one, so links, requests and the history put `ROOT` in front.

export const ROOT = new URL("../..", import.meta.url).pathname.slice(0, -1);

/** The path that the server sees for a link, or for the present page. */
export function pathOf({ pathname } = location) {
  return `${pathname}/`.startsWith(`${ROOT}/`) ? pathname.slice(ROOT.length) || "/" : pathname;
}

/** `path` with those values of `query` that are set. A list repeats its name. */
export function url(path, query) {
  const pairs = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value ?? ""]))
    .filter(([, value]) => value !== "");
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}
