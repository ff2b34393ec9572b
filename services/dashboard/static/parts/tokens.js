// Named tokens: make one, list them, and revoke one.

import { read, remove, token, write } from "../core/api.js";
import { h, patch, replace } from "../core/dom.js";
import * as format from "../core/format.js";
import { poll, refreshNow } from "../core/polling.js";
import { field, select, textField } from "./fields.js";
import { actionButton, copyButton, form } from "./forms.js";
import { card, table } from "./layout.js";
import { badge, notice } from "./status.js";

const ROLES = {
  read: "Read: answers and reports",
  submit: "Submit: also makes jobs",
  judge: "Judge: also uploads code",
  admin: "Admin: everything",
};

const COLUMNS = {
  Name: ({ name }) => name,
  Role: ({ role }) => format.words(role),
  Created: ({ created_at }) => format.moment(created_at),
  "#Actions": ({ name, revoked_at }) =>
    revoked_at ? badge("stopped", `Revoked ${format.moment(revoked_at)}`) : revokeButton(name),
};

export async function tokenCards({ signal }) {
  const list = h("div");
  await poll(signal, async () => {
    const { items } = await read("/v1/tokens", signal);
    patch(list, table(items, COLUMNS, "No named tokens so far."));
  });
  const open = notice("info", "This server is open", "Named tokens need `GRIDPROOF_TOKEN` set.");
  const entry = token.get() ? tokenForm() : open;
  return h("div.narrow-and-wide", card("New token", entry), card("Tokens", list));
}

function tokenForm() {
  const outcome = h("div.stack", { role: "status" });

  async function create({ name, role }) {
    const made = await write("/v1/tokens", { name: name.trim(), role });
    const headline = `Copy the token for ${made.name} now`;
    const secret = [h("code.secret", made.token), copyButton(() => made.token)];
    replace(outcome, notice("good", headline, "It cannot be shown again.", ...secret));
    refreshNow();
  }

  return form(
    create,
    textField("Name", "name", { required: true, autocomplete: "off" }),
    field("Role", select("role", ROLES)),
    h("button.primary", "Create token"),
    outcome,
  );
}

function revokeButton(name) {
  async function revoke() {
    const isMeant = confirm(`Revoke ${name}? It stops working at once, and that cannot be undone.`);
    if (isMeant) await remove(`/v1/tokens/${encodeURIComponent(name)}`);
  }
  return actionButton("button.small", { id: `revoke-${name}` }, "Revoke", revoke);
}
