// Ask for a token.

import { token, verifyToken } from "../core/api.js";
import { h } from "../core/dom.js";
import { reload } from "../core/router.js";
import { field } from "../parts/fields.js";
import { form } from "../parts/forms.js";

export function signInPage() {
  const input = h("input", {
    name: "token",
    type: "password",
    autocomplete: "current-password",
    pattern: " *[!-~]+ *",
    title: "Printable ASCII without spaces",
    required: true,
    autofocus: true,
  });

  async function signIn(values) {
    const candidate = values.token.trim();
    await verifyToken(candidate);
    token.set(candidate);
    await reload();
  }

  return h(
    "section.card.sign-in",
    h("h1", "Sign in"),
    h(
      "p.muted",
      ["Enter the token that you were given, or this server’s ", h("code", "GRIDPROOF_TOKEN")],
      ". It is kept until this tab is closed.",
    ),
    form(signIn, field("Token", input), h("button.primary", "Sign in")),
  );
}
