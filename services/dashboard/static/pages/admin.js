// What only admins see: the named tokens, and the webhooks that were not delivered.

import { h } from "../core/dom.js";
import { may } from "../core/session.js";
import { pageHeader } from "../parts/layout.js";
import { roleNotice } from "../parts/status.js";
import { tokenCards } from "../parts/tokens.js";
import { webhooksCard } from "../parts/webhooks.js";

export async function adminPage(visit) {
  const header = pageHeader("Admin", "Who may use this server, and what it could not announce.");
  if (!may("admin")) return [header, roleNotice("admin")];
  return [header, await Promise.all([tokenCards(visit), webhooksCard(visit)])];
}
