// Report an error that belongs to no form.

import { h, prose, replace } from "./dom.js";

const region = document.getElementById("toast");

export function toast(message) {
  const dismiss = h("button.small", { onclick: dismissToast }, "Dismiss");
  replace(region, h("p", prose(message)), dismiss);
}

export function dismissToast() {
  replace(region);
}
