// The stored result of one instance: its replay or its proof, or an offer to compute it.

import { picture } from "../board/picture.js";
import { proof } from "../board/proof.js";
import { url } from "../core/address.js";
import { read, save, write } from "../core/api.js";
import { h, patch, prose, replace } from "../core/dom.js";
import * as format from "../core/format.js";
import { poll, refreshNow } from "../core/polling.js";
import { loadView } from "../core/puzzles.js";
import { may } from "../core/session.js";
import { answerCard } from "./answer-text.js";
import { actionButton } from "./forms.js";
import { icon } from "./icons.js";
import { isOpen, obstacleNotice } from "./jobs.js";
import { card, facts } from "./layout.js";
import { badge, notice } from "./status.js";

export async function resultPanel(puzzle, params, { query, signal }) {
  const panel = h("div.stack", { "data-subject": true });
  const progress = h("div.stack", { role: "status" });
  const title = format.instance(params);

  // Unlike the single lookup, this one reports a miss without an HTTP error.
  async function lookUp() {
    const body = { instances: [params] };
    const { items } = await read(`/v1/puzzles/${puzzle.id}/answers`, signal, body);
    const [{ result, error }] = items;
    replace(panel, result ? await found(result) : missed(error));
  }

  async function found(result) {
    const { solvable, answer } = result;
    const filename = [puzzle.id, ...Object.values(params)].join("-");
    const drawing = solvable
      ? await picture(puzzle, { params, answer, query })
      : proof(await loadView(puzzle), result, query);
    return [
      card([title, badge(solvable ? "verified" : "impossible")], drawing),
      answerCard(answer, filename),
      evidence(result, filename),
    ];
  }

  function missed({ message }) {
    const offer = may("submit")
      ? [h("p", prose(message)), actionButton("button.primary", {}, "Compute it now", compute)]
      : h("p", "No verified result is stored, and this token cannot have one computed.");
    return card(title, h("div.invitation", offer), progress);
  }

  async function compute() {
    patch(progress, computing());
    const path = url(`/v1/puzzles/${puzzle.id}/answer`, params);
    const reply = await write(path).finally(() => patch(progress));
    if ("solvable" in reply) replace(panel, await found(reply));
    else await follow(reply.id);
  }

  /** The server stopped waiting for the job, so the page takes over. */
  function follow(jobId) {
    const finished = new AbortController();
    return poll(AbortSignal.any([signal, finished.signal]), async () => {
      const job = await read(`/v1/jobs/${jobId}`, signal);
      if (isOpen(job)) {
        patch(progress, job.waiting ? obstacleNotice(job.waiting) : computing());
        return true;
      }
      finished.abort();
      patch(progress, job.error && notice("bad", "The job failed", job.error));
      refreshNow();
      await lookUp();
      return false;
    });
  }

  await lookUp().catch((error) => {
    if (!error.field) throw error;
    // A bulk lookup's refusal begins by saying which item it is about. Here there is only one.
    const reason = error.message.replace(/^Item 1 of instances: /, "");
    replace(panel, notice("bad", "There is no such instance", reason));
  });
  return panel;
}

function computing() {
  return notice("active", "Computing…");
}

function evidence(result, filename) {
  const { method, solver_version, validator_version, job, verified_at } = result.verification;
  const onclick = () => save(new Blob([JSON.stringify(result)]), `${filename}.json`);
  return card(
    ["Evidence", h("button.small", { onclick }, icon("download"), "Download result")],
    facts({
      "Verified by": method === "replay" ? "Replaying every move" : "Checking its certificate",
      Certificate: result.certificate && h("code", JSON.stringify(result.certificate)),
      "Valid answers": result.solutions === null ? null : countedAnswers(result.solutions),
      Versions: `Solver ${solver_version}, validator ${validator_version}`,
      Report: h("a", { href: `/jobs/${job}/report` }, format.moment(verified_at)),
    }),
  );
}

function countedAnswers(solutions) {
  return `${format.number(solutions)}, by complete search`;
}
