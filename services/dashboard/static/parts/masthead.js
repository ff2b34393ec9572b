// The bar at the top: the pages that the visitor can use, and who they are.

import { pathOf, ROOT } from "../core/address.js";
import { token } from "../core/api.js";
import { h } from "../core/dom.js";
import { may } from "../core/session.js";

/** Each with the role that it needs. */
const SECTIONS = [
  ["Overview", "/", "read"],
  ["Jobs", "/jobs", "read"],
  ["Answers", "/answers", "read"],
  ["Check", "/check", "read"],
  ["Grade", "/grade", "submit"],
  ["Judge", "/judge", "judge"],
];

/** `me` is null until someone has signed in. */
export function masthead(me, signOut) {
  const current = `/${pathOf().split("/")[1]}`;
  const link = ([text, href]) => h("a", { href, "aria-current": href === current && "page" }, text);
  const logo = h("img", { src: `${ROOT}/static/icon.svg`, alt: "" });
  return [
    h("a.brand", { href: "/" }, logo, "gridproof"),
    h("nav", { "aria-label": "Main" }, SECTIONS.filter(([, , role]) => may(role)).map(link)),
    h(
      "div.aside",
      may("admin") && link(["Admin", "/admin"]),
      h("a", { href: "/docs" }, "API"),
      me && token.get() && [identity(me), h("button.small", { onclick: signOut }, "Sign out")],
    ),
  ];
}

function identity({ name, role }) {
  const title = name ? `${name} · ${role}` : role;
  if (role === "read") return h("span.badge.warning.identity", { title }, "Read-only");
  return h("span.badge.waiting.identity", { title }, h("span", title));
}
