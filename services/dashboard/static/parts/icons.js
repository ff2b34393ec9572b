// Line icons on a 16×16 grid. They repeat what a label says, so screen readers skip them.

import { h, svg } from "../core/dom.js";

const PATHS = {
  tick: "m3.5 8.5 3 3 6-7",
  cross: "m4 4 8 8m0-8-8 8",
  warning: "M8 3v6m0 3.5v.1",
  info: "M8 13V7m0-3.5v.1",
  clock: "M8 2a6 6 0 1 0 .01 0M8 5v3l2 1.5",
  spinner: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  barred: "M8 2a6 6 0 1 0 .01 0M4 12l8-8",
  download: "M8 2v8m-3.5-3.5L8 10l3.5-3.5M3 13.5h10",
  copy: "M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  play: "M5 3v10l8-5z",
  pause: "M5.5 3.5v9m5-9v9",
  back: "M10 3.5 5.5 8l4.5 4.5",
  forward: "M6 3.5 10.5 8 6 12.5",
  first: "M12 3.5 7.5 8l4.5 4.5m-8-9v9",
  last: "M4 3.5 8.5 8 4 12.5m8-9v9",
};

export function icon(name) {
  const attributes = { class: `icon ${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}

export function iconButton(name, label, onclick) {
  return h("button.icon-button", { "aria-label": label, title: label, onclick }, icon(name));
}
