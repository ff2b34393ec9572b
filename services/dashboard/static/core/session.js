// Who is signed in, and what their role allows. The server enforces it; pages only follow it.

import { read, token } from "./api.js";

/** Each role may do all that those before it may. */
const ROLES = ["read", "submit", "judge", "admin"];

/** What `GET /v1/me` says about the visitor, or null while nobody is signed in. */
export let me = null;

/** Resolves to the server's reason if it does not let the visitor in. */
export async function identify(signal) {
  try {
    me ??= await read("/v1/me", signal);
  } catch (error) {
    if (error.code !== "unauthorized") throw error;
    return error.message;
  }
}

export function startSession(bearer) {
  me = null;
  token.set(bearer);
}

export function endSession() {
  me = null;
  token.forget();
}

export const may = (role) => ROLES.indexOf(me?.role) >= ROLES.indexOf(role);

/** Only a job's submitter and admins may act on it, or see what was uploaded for it. */
export const owns = (job) => may("admin") || (may("submit") && job.submitted_by === me.name);
