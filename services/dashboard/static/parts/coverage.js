// The maps of a grid puzzle's sizes: what is stored of each, and where a solution failed.

import { isWithin, keyOf, mapKey, mappable, MARKS, sizeMap } from "../board/size-map.js";
import { url } from "../core/address.js";
import { read } from "../core/api.js";
import { h, keyed, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { navigate } from "../core/router.js";

const LISTED_OUTLIERS = 8;
const JUDGED_LABELS = { verified: "Passed", failed: "Failed", missing: "Not judged in full" };

/** The key to the coverage maps of `puzzles`. */
export function coverageLegend(puzzles) {
  const isUsed = (state) => state !== "asserted" || puzzles.some((it) => it.trust_impossible);
  const labels = Object.keys(MARKS)
    .filter(isUsed)
    .map((state) => [state, format.words(state)]);
  const axes = puzzles.every((it) => it.isSquare)
    ? "A tile for each N."
    : "Rows down, columns across.";
  return mapKey(labels, `${axes} Choose a size to see its answer.`);
}

/** It is empty until `refresh` is called. `chosen` is an instance whose size is marked. */
export function coverageMap(puzzle, chosen) {
  const standard = mappable(puzzle.domain);
  const [counts, beyond] = [h("p"), h("p.outliers")];
  const map = sizeMap(puzzle, {
    id: `map-${puzzle.id}`,
    label: `Coverage of ${puzzle.name}`,
    caption: counts,
    bounds: standard,
    chosen: chosen && puzzle.sizeOf(chosen),
    describe: (size) => describeStored(puzzle, size),
    onPick: (size) => navigate(puzzle.answerUrl(puzzle.paramsOf(size))),
  });

  /** Resolves to the sizes of the standard domain. */
  async function refresh(signal) {
    const { sizes } = await read(coverageUrl(puzzle, standard), signal);
    const bounds = worthMapping(puzzle, sizes) ?? standard;
    map.show(
      sizes.filter((size) => isWithin(size, bounds)),
      bounds,
    );
    const outliers = sizes.filter((size) => !isWithin(size, bounds));
    patch(counts, stateCounts(sizes));
    patch(beyond, outliers.length > 0 && outlierLinks(puzzle, outliers));
    return sizes.filter((size) => isWithin(size, standard));
  }

  return { element: h("div.coverage", map.element, beyond), refresh };
}

/** A link to the answer of each instance or size, with commas between them. */
export function answerLinks(puzzle, instances) {
  const link = (params) => h("a", { href: puzzle.answerUrl(params) }, puzzle.describe(params));
  return instances.map((params, i) => [i > 0 && (puzzle.isGrid ? ", " : "; "), link(params)]);
}

/** A plug-in's domain may be too large for one map. Then its smallest sizes are shown. */
function coverageUrl({ id, domain }, shown) {
  const fits = isWithin({ R: domain.R[1], C: domain.C[1] }, shown);
  const corner = { R: shown.R.join("-"), C: shown.C.join("-") };
  return url(`/v1/puzzles/${id}/coverage`, fits ? {} : corner);
}

/** The map grows with a sweep past the standard domain, but not for a few stray lookups. */
function worthMapping(puzzle, sizes) {
  const span = (side) => [
    sizes.reduce((low, size) => Math.min(low, size[side]), Infinity),
    sizes.reduce((high, size) => Math.max(high, size[side]), 0),
  ];
  const bounds = mappable({ R: span("R"), C: span("C") });
  const length = ([low, high]) => high - low + 1;
  const room = length(bounds.R) * (puzzle.isSquare ? 1 : length(bounds.C));
  return sizes.length > 0 && sizes.length >= 0.75 * room ? bounds : null;
}

function describeStored(puzzle, size) {
  const { state = "missing", verified, instances = 1 } = size;
  const text = `${keyOf(size)}: ${state}`;
  if (instances === 1) return text;
  const noun = puzzle.hasStart ? "start" : "instance";
  return `${text}, ${format.number(verified)} of ${format.count(instances, noun)}`;
}

function stateCounts(sizes) {
  const counts = Object.keys(MARKS)
    .map((state) => [state, sizes.filter((size) => size.state === state).length])
    .filter(([, number]) => number > 0)
    .map(([state, number]) => h(`span.${state}`, h("b", format.number(number)), ` ${state}`));
  return ["Sizes: ", counts.map((count, i) => [i > 0 && ", ", count])];
}

function outlierLinks(puzzle, outliers) {
  const listed = outliers.slice(0, LISTED_OUTLIERS).map((size) => puzzle.paramsOf(size));
  const more = outliers.length - listed.length;
  const rest = more > 0 && ` and ${format.number(more)} more`;
  return ["Beyond the map: ", answerLinks(puzzle, listed), rest];
}

/** The sizes on which a solution was judged. A red one leads to its smallest failure. */
export function judgedMap(puzzle, job, report) {
  const bounds = mappable(job.R ? job : puzzle.domain);
  const failing = new Map(report.failing_sizes.map((size) => [keyOf(size), size]));
  const isJudged = judgedInFull(puzzle, job, report);
  const sizes = sizesWithin(puzzle, bounds).map((size) => {
    const rejected = failing.get(keyOf(size))?.rejected;
    return {
      ...size,
      rejected,
      state: rejected ? "failed" : isJudged(size) ? "verified" : "missing",
    };
  });

  function onPick(size) {
    if (size.rejected) navigate(`/jobs/${job.id}/sizes/${encodeURIComponent(keyOf(size))}`);
    else navigate(puzzle.answerUrl(puzzle.paramsOf(size)));
  }

  function describe({ state = "missing", rejected, ...size }) {
    const text = `${keyOf(size)}: ${JUDGED_LABELS[state].toLowerCase()}`;
    return rejected ? `${text} in ${format.count(rejected, "case")}` : text;
  }

  const beyond = report.failing_sizes.filter((size) => !isWithin(size, bounds)).length;
  const note = beyond > 0 && `, ${format.number(beyond)} of them beyond the map`;
  const caption = h("p", `${format.count(failing.size, "size")} failed`, note);
  const label = "The sizes that were judged";
  const map = sizeMap(puzzle, { id: "judged", label, caption, bounds, describe, onPick });
  map.show(sizes);
  const hint = "Choose a size to see its failure or the stored answer.";
  const key = String([job.state, report.rejected]);
  return keyed(key, map.element, mapKey(Object.entries(JUDGED_LABELS), hint));
}

/** Cases are judged smallest first, so a judging that stopped has passed all sizes before that. */
function judgedInFull(puzzle, { state }, { sampled, unproven, coverage, failures: [smallest] }) {
  if (state !== "succeeded" || sampled || unproven > 0) return () => false;
  if (coverage.judged === coverage.requested) return () => true;
  if (!smallest?.params) return () => false;
  const stop = puzzle.sizeOf(smallest.params);
  return ({ R, C }) => (R * C - stop.R * stop.C || R - stop.R) < 0;
}

function sizesWithin(puzzle, { R, C }) {
  const all = ([low, high]) => Array.from({ length: high - low + 1 }, (_, i) => low + i);
  return all(R).flatMap((R) => (puzzle.isSquare ? [R] : all(C)).map((C) => ({ R, C })));
}
