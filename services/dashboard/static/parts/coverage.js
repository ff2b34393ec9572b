// The map of what is stored of each of a puzzle's grid sizes.

import { url } from "../core/address.js";
import { read } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import * as format from "../core/format.js";
import { hasStart, isSquare, sizeParams } from "../core/instances.js";
import { answerUrl } from "../core/puzzles.js";
import { navigate } from "../core/router.js";
import { optionsOf } from "./fields.js";
import { isWithin, mapKey, mappable, MARKS, sizeMap } from "./size-map.js";

const LISTED_OUTLIERS = 8;

export function coverageLegend(puzzle) {
  const axes = puzzle && isSquare(puzzle) ? "One tile for each N." : "Rows down, columns across.";
  return mapKey(optionsOf(Object.keys(MARKS)), `${axes} Choose a size to see its answer.`);
}

/** Empty until `refresh` is called. `totals` count the instances of the standard domain. */
export function coverageMap(puzzle, chosen) {
  const standard = mappable(puzzle.domain);
  const [counts, beyond] = [h("p"), h("p.outliers")];
  const map = sizeMap(puzzle, {
    id: `map-${puzzle.id}`,
    label: `Coverage of ${format.words(puzzle.id)}`,
    caption: counts,
    bounds: standard,
    chosen,
    describe: (size) => describe(puzzle, size),
    onPick: (size) => navigate(answerUrl(puzzle.id, sizeParams(puzzle, size))),
  });
  const totals = { verified: 0, stale: 0, instances: puzzle.domain.instances, untouched: true };

  /** Resolves to whether a job is still filling the map. */
  async function refresh(signal) {
    const { sizes } = await read(coverageUrl(puzzle, standard), signal);
    const bounds = worthMapping(puzzle, sizes) ?? standard;
    map.show(sizes.filter((size) => isWithin(size, bounds)), bounds);

    const required = sizes.filter((size) => isWithin(size, standard));
    totals.verified = format.sum(required.map((size) => size.verified));
    totals.stale = required.filter((size) => size.state === "stale").length;
    totals.untouched = sizes.every((size) => size.state === "missing" && !size.verified);
    const outliers = sizes.filter((size) => !isWithin(size, bounds));
    patch(counts, stateCounts(sizes));
    patch(beyond, outliers.length > 0 && outlierLinks(puzzle, outliers));
    return sizes.some((size) => size.state === "running");
  }

  return { element: h("div.coverage", map.element, beyond), totals, refresh };
}

/** A link to each size's answer, with commas between them. */
export function sizeLinks(puzzle, sizes) {
  const link = ({ R, C }) =>
    h("a", { href: answerUrl(puzzle.id, sizeParams(puzzle, { R, C })) }, format.instance({ R, C }));
  return sizes.map((size, i) => [i > 0 && ", ", link(size)]);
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
  const room = length(bounds.R) * (isSquare(puzzle) ? 1 : length(bounds.C));
  return sizes.length > 0 && sizes.length >= 0.75 * room ? bounds : null;
}

function describe(puzzle, { R, C, state = "missing", verified, instances = 1 }) {
  const size = `${format.instance({ R, C })}: ${state}`;
  if (instances === 1) return size;
  const noun = hasStart(puzzle) ? "start" : "instance";
  return `${size}, ${format.number(verified)} of ${format.count(instances, noun)}`;
}

function stateCounts(sizes) {
  const counts = Object.keys(MARKS)
    .map((state) => [state, sizes.filter((size) => size.state === state).length])
    .filter(([, number]) => number > 0)
    .map(([state, number]) => h(`span.${state}`, h("b", format.number(number)), ` ${state}`));
  return ["Sizes: ", counts.map((count, i) => [i > 0 && ", ", count])];
}

function outlierLinks(puzzle, outliers) {
  const more = outliers.length - LISTED_OUTLIERS;
  const links = sizeLinks(puzzle, outliers.slice(0, LISTED_OUTLIERS));
  return ["Beyond the map: ", links, more > 0 && ` and ${format.number(more)} more`];
}
