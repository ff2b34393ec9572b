// Signing in, and what only admins see: the named tokens and the webhooks.

import { pathOf, url } from "../core/address.js";
import { holderOf, post, read, remove } from "../core/api.js";
import { h, patch, replace } from "../core/dom.js";
import * as format from "../core/format.js";
import { keepFresh, refreshNow } from "../core/refresh.js";
import { navigate, reload } from "../core/router.js";
import { may, me, startSession } from "../core/session.js";
import { selectField, textField } from "../parts/fields.js";
import { actionButton, copyButton, drafts, form } from "../parts/forms.js";
import { actionGroup, card, pageHeader, Pager, subject, table, tabs } from "../parts/layout.js";
import { badge, notice, roleNotice } from "../parts/status.js";

const PAGE_SIZE = 20;
const ROLES = {
  read: "Read: answers and reports",
  submit: "Submit: also makes jobs",
  judge: "Judge: also uploads code",
  admin: "Admin: everything",
};
const DELIVERY_STATES = { delivered: "Delivered", pending: "Waiting", failed: "Given up" };
const GONE = "It answered with status 410, so nothing more is sent to that address.";

/** The server gives both reasons: for refusing the token that the visitor had, and having none. */
export function signInPage(whySignedOut, refusal) {
  async function submit(values) {
    const candidate = values.token.trim();
    if (!/^[!-~]+$/.test(candidate)) throw new Error("A token has no spaces and no accents.");
    await holderOf(candidate);
    startSession(candidate);
    await (pathOf() === "/sign-in" ? navigate("/") : reload());
  }

  const secret = { type: "password", autocomplete: "current-password" };
  return h(
    "section.card.sign-in",
    h("h1", "Sign in"),
    whySignedOut && notice("warning", "You were signed out", whySignedOut),
    refusal && refusal !== whySignedOut && h("p", refusal),
    h("p.muted", "Enter the token that you were given. It is kept until this tab is closed."),
    form(
      { submit },
      textField("token", { label: "Token", ...secret, required: true, autofocus: true }),
      h("button.primary", "Sign in"),
    ),
  );
}

export async function adminPage(visit) {
  const header = pageHeader("Admin", "Who may use this server, and what it has announced.");
  if (!may("admin")) return [header, roleNotice("admin")];
  return [header, await Promise.all([tokenCards(visit), webhooksCard(visit)])];
}

async function tokenCards({ signal }) {
  const columns = {
    Name: ({ name }) => name,
    Role: ({ role }) => format.words(role),
    Created: ({ created_at }) => format.moment(created_at),
    "#Actions": ({ name, revoked_at }) =>
      actionGroup(
        revoked_at ? badge("stopped", `Revoked ${format.moment(revoked_at)}`) : revokeButton(name),
      ),
  };
  const list = h("div");
  await keepFresh(signal, async () => {
    const { items } = await read("/v1/tokens", signal);
    patch(list, table(items, columns, "No named tokens so far."));
  });
  const advice = "To make named ones, start it with `GRIDPROOF_TOKEN` set.";
  const entry = me.named_tokens ? tokenForm() : notice("info", "This server has no token", advice);
  return h("div.narrow-and-wide", card("New token", entry), card("Tokens", list));
}

/** A new token cannot be read again, so it stays among the drafts until it is put away. */
function tokenForm() {
  if (!drafts.has("new tokens")) drafts.set("new tokens", new Map());
  const made = drafts.get("new tokens");
  const outcome = h("div.stack", { id: "new-tokens", role: "status" });

  function tokenNotice([name, token]) {
    const putAway = async () => made.delete(name) && show();
    return notice(
      "good",
      `Copy the token for ${name} now`,
      "It cannot be shown again once you press Done or reload.",
      h("code.secret", token),
      actionGroup(
        copyButton(() => token, `copy-${name}`),
        actionButton("button.small", `done-${name}`, "Done", putAway),
      ),
    );
  }

  // By the time the server answers, the page may have been drawn anew.
  const show = (region = document.getElementById(outcome.id) ?? outcome) =>
    replace(region, [...made].map(tokenNotice));

  async function submit({ name, role }) {
    const reply = await post("/v1/tokens", { name: name.trim(), role });
    made.set(reply.name, reply.token);
    drafts.delete("token");
    element.reset();
    show();
    refreshNow();
  }

  const element = form(
    { submit, draft: "token" },
    textField("name", { label: "Name", required: true, autocomplete: "off" }),
    selectField("role", Object.entries(ROLES), { label: "Role" }),
    h("button.primary", "Create token"),
    outcome,
  );
  show(outcome);
  return element;
}

function revokeButton(name) {
  async function revoke() {
    const isMeant = confirm(`Revoke ${name}? It stops working at once, and that cannot be undone.`);
    if (isMeant) await remove(`/v1/tokens/${encodeURIComponent(name)}`);
  }
  return actionButton("button.small", `revoke-${name}`, "Revoke", revoke);
}

async function webhooksCard({ query, signal }) {
  const { state } = query;
  const pager = new Pager("webhooks", query);
  const columns = {
    Job: ({ job }) => h("a", { href: `/jobs/${job}` }, h("code", job)),
    State: ({ state, next_attempt_at, error }) => [
      badge(state, DELIVERY_STATES[state]),
      next_attempt_at && h("small", `Next try ${format.moment(next_attempt_at)}`),
      error && state !== "delivered" && h("small.error", error),
    ],
    "#Attempts": ({ attempts }) => attempts,
    "#Created": ({ created_at }) => format.moment(created_at),
  };
  const tab = ([value, text]) => [text, url("/admin", { state: value }), value === state];
  const states = tabs("State", [[undefined, "All"], ...Object.entries(DELIVERY_STATES)].map(tab));
  const advice = "Set `GRIDPROOF_WEBHOOK_URL` on the server to be told of each job that ends.";

  const list = h("div.stack");
  await keepFresh(signal, async () => {
    const filter = { state, cursor: pager.cursor, limit: PAGE_SIZE };
    const page = await read(url("/v1/webhooks", filter), signal);
    patch(
      list,
      page.receiver
        ? h("p.muted", "Each job that ends is announced to ", h("code", page.receiver), ".")
        : notice("info", "No webhook is set up", advice),
      page.receiver_is_gone && notice("warning", "The receiver said that it is gone", GONE),
      (page.receiver || page.items.length > 0) && table(page.items, columns, "None."),
      pager.links(page),
    );
  });
  return subject(card(["Webhooks", states], list));
}
