// Choose an instance, and explore its answer or its proof.

import { picker } from "../board/board.js";
import { picture, proofPicture } from "../board/picture.js";
import { url } from "../core/address.js";
import { post, Problem, read, save, toJson } from "../core/api.js";
import { h, patch, replace } from "../core/dom.js";
import * as format from "../core/format.js";
import { choosePuzzle } from "../core/puzzles.js";
import { keepFresh } from "../core/refresh.js";
import { navigate } from "../core/router.js";
import { may } from "../core/session.js";
import { explain } from "../core/wording.js";
import { coverageLegend, coverageMap } from "../parts/coverage.js";
import { instanceFields, instanceIn, withLabel } from "../parts/fields.js";
import { actionButton, downloadButton, form, submitJobs } from "../parts/forms.js";
import { errorNotice, isOpen, waitingNotice } from "../parts/jobs.js";
import { card, facts, Pager, puzzleHeader, subject, tabs } from "../parts/layout.js";
import { badge, notice, PROOFS } from "../parts/status.js";
import { answerCard } from "../parts/verdicts.js";

const PICKABLE_SIDE = 64;
const LISTED_VALUES = 120;
const PAGE_SIZE = 12;
const NO_INSTANCE = "There is no such instance";

export async function answersPage(visit) {
  const puzzle = choosePuzzle(visit.query);
  const { params, ranges } = await puzzle.instanceIn(visit.query, visit.signal);
  const [result, stored] = await Promise.all([
    resultPanel(puzzle, params, visit),
    (puzzle.isGrid ? sizeCard : storedCard)(puzzle, params, visit),
  ]);
  const submit = (values) => navigate(puzzle.answerUrl(instanceIn(puzzle, values)));
  const show = h("button", { id: "show" }, "Show");
  return [
    puzzleHeader("Answers", puzzle),
    h(
      "div.explorer",
      card("Instance", form({ submit }, instanceFields(puzzle, params, show))),
      result,
      h(
        "div.stack",
        puzzle.hasStart && startCard(puzzle, params),
        Object.entries(ranges).map(([name, range]) => valuesCard(puzzle, params, name, range)),
        stored,
      ),
    ),
  ];
}

/** The stored result. Until there is one, it offers to compute it and looks again in each round. */
async function resultPanel(puzzle, params, { query, signal }) {
  const unreadable = puzzle.unreadableIn(query);
  if (unreadable) {
    return subject(
      notice("bad", NO_INSTANCE, `${puzzle.labelOf(unreadable)} must be a whole number.`),
    );
  }
  const isKnown = (name) => Object.hasOwn(query, name) || Object.hasOwn(puzzle.example, name);
  if (!puzzle.isGrid && !puzzle.parameters.some(isKnown)) {
    return subject(notice("info", "Choose an instance"));
  }
  const panel = subject();
  let [isSettled, jobId] = [false, null];

  async function compute() {
    [{ id: jobId }] = await submitJobs([{ puzzle: puzzle.id, instance: params }]);
  }

  async function refresh() {
    if (isSettled) return false;
    const job = jobId && (await read(`/v1/jobs/${jobId}`, signal));
    // Unlike the single lookup, this one reports a miss without an HTTP error.
    const lookup = post(`/v1/puzzles/${puzzle.id}/answers`, { instances: [params] }, { signal });
    const [{ result, error }] = (await lookup).items;
    if (result) replace(panel, await resultCards(puzzle, result, { query, signal }));
    else patch(panel, card(puzzle.describe(params), whyMissing(error, job, compute)));
    isSettled = Boolean(result);
    return Boolean(job) && isOpen(job);
  }

  await keepFresh(signal, refresh).catch((error) => {
    if (!(error instanceof Problem)) throw error;
    // A bulk lookup's refusal begins by saying which item it is about. Here there is only one.
    const message = error.message.replace(/^Item 1 of instances: /, "");
    const reason = withLabel({ message, field: error.field }, puzzle.labelOf(error.field));
    replace(
      panel,
      notice("bad", error.code === "invalid_input" ? NO_INSTANCE : "It cannot be shown", reason),
    );
  });
  return panel;
}

function whyMissing({ message }, job, compute) {
  if (job && isOpen(job)) {
    return job.waiting ? waitingNotice(job.waiting) : notice("active", "Computing…");
  }
  const report = job && h("a", { href: `/jobs/${job.id}/report` }, "Read the report");
  if (job?.error) return errorNotice(job, report);
  if (job?.verdict) return notice("bad", "It was computed, but could not be verified", report);
  const offer = may("submit")
    ? [
        h("p", explain(message)),
        actionButton("button.primary", "compute", "Compute it now", compute),
      ]
    : h("p", "No verified result is stored, and you are not allowed to have one computed.");
  return h("div.invitation", offer);
}

async function resultCards(puzzle, result, { query, signal }) {
  const { params, solvable, answer } = result;
  const title = puzzle.describe(params);
  const filename = [puzzle.id, ...Object.values(params)].join("-").slice(0, 100);
  if (!solvable) {
    return [await impossibleCard(puzzle, result, query), evidenceCard(result, filename)];
  }
  const drawing = await picture(puzzle, { params, answer, query });
  const score = puzzle.objective && (await scoreOf(puzzle, result, signal));
  return [
    card([title, badge("verified")], drawing, score),
    answerCard("Answer", answer, filename),
    evidenceCard(result, filename),
  ];
}

/** No score is stored, so the answer is checked once more. */
async function scoreOf({ id, objective }, { params, answer }, signal) {
  const { score } = await post(`/v1/puzzles/${id}/check`, { params, answer }, { signal });
  const better = objective === "min" ? "lower" : "higher";
  const meaning = "Other answers are measured against it, but nothing proves that it is the best.";
  return h("p", h("b", `Score ${score}`), `, where ${better} is better. `, meaning);
}

async function impossibleCard(puzzle, result, query) {
  const { params, explanation, verification } = result;
  const title = puzzle.describe(params);
  if (verification.method === "asserted") {
    const warning = notice("warning", "Said to have no answer", explanation);
    return card([title, badge("asserted", "Asserted, not proved")], warning);
  }
  const proof = puzzle.isGrid
    ? await proofPicture(puzzle, result, query)
    : notice("proof", "No answer exists", explanation);
  return card([title, badge("impossible")], proof);
}

function evidenceCard(result, filename) {
  const { solvable, certificate, solutions, verification } = result;
  const { method, solver_version, validator_version, job, verified_at } = verification;
  const saveIt = async () => save(new Blob([toJson(result)]), `${filename}.json`);
  return card(
    ["Evidence", downloadButton("button.small", "Download result", saveIt)],
    facts({
      Basis: solvable ? "Replayed in full by the puzzle’s validator" : PROOFS[method],
      Certificate: certificate && h("code", toJson(certificate)),
      "Valid answers":
        solutions === null ? null : `${format.number(solutions)}, by complete search`,
      Versions: `Solver ${solver_version}, validator ${validator_version}`,
      Report: h("a", { href: `/jobs/${job}/report` }, format.moment(verified_at)),
    }),
  );
}

/** A card that the server refuses to fill must not take the form down with it. */
const showRefusalIn = (element) => (error) => {
  if (!(error instanceof Problem)) throw error;
  replace(element, notice("warning", "It cannot be shown", error.message));
};

async function sizeCard(puzzle, params, { signal }) {
  const map = coverageMap(puzzle, params);
  await keepFresh(signal, async () => {
    return (await map.refresh(signal)).some(({ state }) => state === "running");
  }).catch(showRefusalIn(map.element));
  return card("Size", map.element, coverageLegend([puzzle]));
}

/** A puzzle that is not a grid has no map, so its stored instances are listed. */
async function storedCard(puzzle, params, { query, signal }) {
  const pager = new Pager("stored", query);
  const path = url(`/v1/puzzles/${puzzle.id}/results`, { cursor: pager.cursor, limit: PAGE_SIZE });
  const entry = (item) => {
    const href = puzzle.answerUrl({ ...item.params, [pager.key]: query[pager.key] });
    const text = puzzle.describe(item.params);
    const isCurrent = text === puzzle.describe(params);
    const claim = item.verification.method === "asserted" ? "asserted" : "impossible";
    const link = h("a", { id: text, href, "aria-current": isCurrent && "true" }, text);
    return h("li", link, !item.solvable && badge(claim));
  };
  const list = h("div");
  await keepFresh(signal, async () => {
    const page = await read(path, signal);
    const entries = page.items.length
      ? h("ul.stored", page.items.map(entry))
      : h("p.empty", "None.");
    patch(list, entries, pager.links(page));
  }).catch(showRefusalIn(list));
  const note = "There are too many to store them all. Any other is computed on request.";
  return card("Stored instances", puzzle.domain.sampled && h("small", note), list);
}

/** A link for each value that the parameter `name` may take on this size. */
function valuesCard(puzzle, params, name, range) {
  if (!range) return card(name, h("p.muted", `No ${name} is allowed on this size.`));
  const [first, last, step] = [range.first, range.last, range.step].map(BigInt);
  const length = Math.min(Number((last - first) / step) + 1, LISTED_VALUES);
  const values = Array.from({ length }, (_, i) => first + BigInt(i) * step);
  const link = (value) => [
    format.integer(value),
    puzzle.answerUrl({ ...params, [name]: value }),
    value === BigInt(params[name]),
  ];
  return card(
    name,
    tabs(name, values.map(link)),
    values.at(-1) !== last && h("small", `It goes on to ${format.integer(last)}.`),
  );
}

function startCard(puzzle, params) {
  const { R, C } = puzzle.sizeOf(params);
  if ([R, C].some((side) => side < 1 || side > PICKABLE_SIDE)) return null;
  const start = [params.r0, params.c0].map(Number);
  const { element } = picker({
    id: "start",
    label: "Start cell",
    caption: h("p", "Choose where to start."),
    area: { rows: R, cols: C },
    chosen: start,
    paint(pen) {
      for (const cell of pen.cells()) pen.tile(cell, "blank");
      pen.disc(start, 0.25, "green");
    },
    describe: (cell) => `Start on ${format.cell(cell)}`,
    onPick: ([r0, c0]) => navigate(puzzle.answerUrl({ ...params, r0, c0 })),
  });
  return card("Start", h("div.start", element));
}
