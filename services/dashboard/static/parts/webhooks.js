// The announcements of finished jobs that have not reached the webhook's receiver.

import { url } from "../core/address.js";
import { read } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { poll } from "../core/polling.js";
import { card, table } from "./layout.js";
import { pager } from "./pager.js";
import { badge } from "./status.js";

const PAGE_SIZE = 20;

const COLUMNS = {
  Job: ({ job }) => h("a", { href: `/jobs/${job}` }, h("code", job)),
  State: ({ next_attempt_at, error }) => [
    next_attempt_at
      ? badge("queued", `Next try ${format.moment(next_attempt_at)}`)
      : badge("failed", "Given up"),
    h("small.error", error),
  ],
  "#Attempts": ({ attempts }) => attempts,
  "#Created": ({ created_at }) => format.moment(created_at),
};

export async function webhooksCard({ query, signal }) {
  const list = h("div");
  await poll(signal, async () => {
    const filter = { state: ["pending", "failed"], cursor: query.cursor, limit: PAGE_SIZE };
    const page = await read(url("/v1/webhooks", filter), signal);
    patch(list, table(page.items, COLUMNS, "None is waiting, and none has failed."), pager(query, page));
  });
  return h("div", { "data-subject": true }, card("Undelivered webhooks", list));
}
