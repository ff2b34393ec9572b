// Who is signed in, and what their role allows. The server enforces it; pages only follow it.

import { read, token } from "./api.js";
import { forgetDrafts } from "./drafts.js";

/** Each role may do all that those before it may. */
const ROLES = ["read", "submit", "judge", "admin"];

let me = null;

/** The visitor's `name` and `role`, or null if the server first needs a token. */
export async function identify(signal) {
  if (me) return me;
  const mayEnter = token.get() || !(await read("/dashboard/access", signal)).needs_token;
  me = mayEnter ? await read("/v1/me", signal) : null;
  return me;
}

export function endSession() {
  me = null;
  token.forget();
  forgetDrafts();
}

export const may = (role) => ROLES.indexOf(me?.role) >= ROLES.indexOf(role);

/** Only a job's submitter and admins may stop or retry it, or see what was uploaded for it. */
export const owns = (job) => may("admin") || (may("submit") && job.submitted_by === me.name);
