// The map of the sizes on which a solution was judged.

import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { isSquare, sizeOf, sizeParams } from "../core/instances.js";
import { answerUrl } from "../core/puzzles.js";
import { navigate } from "../core/router.js";
import { isWithin, mapKey, mappable, sizeMap } from "./size-map.js";

const LABELS = { verified: "Passed", failed: "Failed", missing: "Not judged in full" };

export function judgedMap(puzzle, job, report) {
  const bounds = mappable(job.R ? job : puzzle.domain);
  const failing = new Map(report.failing_sizes.map((size) => [`${size.R}×${size.C}`, size]));
  const isJudged = judgedInFull(job, report);
  const sizes = sizesWithin(puzzle, bounds).map(({ R, C }) => {
    const rejected = failing.get(`${R}×${C}`)?.rejected;
    return { R, C, rejected, state: rejected ? "failed" : isJudged(R, C) ? "verified" : "missing" };
  });

  /** A failure that the report lists is replayed. Otherwise the stored answer is the next best. */
  function onPick({ R, C }) {
    const isHere = ({ params }) => params && sizeOf(params).R === R && sizeOf(params).C === C;
    const listed = report.failures.findIndex(isHere);
    const stored = answerUrl(puzzle.id, sizeParams(puzzle, { R, C }));
    navigate(listed < 0 ? stored : `/jobs/${job.id}/failures/${listed}`);
  }

  const beyond = report.failing_sizes.filter((size) => !isWithin(size, bounds)).length;
  const note = beyond > 0 && `, ${format.number(beyond)} of them beyond the map`;
  const caption = h("p", `${format.count(failing.size, "size")} failed`, note);
  const label = "The sizes that were judged";
  const map = sizeMap(puzzle, { id: "judged", label, caption, bounds, describe, onPick });
  map.show(sizes);
  return [map.element, mapKey(LABELS, "Choose a size to see its failure or the stored answer.")];
}

/** Cases are judged smallest first, so a judging that stopped has passed all sizes before that. */
function judgedInFull({ state }, { sampled, unproven, coverage, failures: [smallest] }) {
  if (state !== "succeeded" || sampled || unproven > 0) return () => false;
  if (coverage.judged === coverage.requested) return () => true;
  if (!smallest?.params) return () => false;
  const stop = sizeOf(smallest.params);
  return (R, C) => (R * C - stop.R * stop.C || R - stop.R) < 0;
}

function sizesWithin(puzzle, { R, C }) {
  const all = ([low, high]) => Array.from({ length: high - low + 1 }, (_, i) => low + i);
  return all(R).flatMap((R) => (isSquare(puzzle) ? [R] : all(C)).map((C) => ({ R, C })));
}

function describe({ R, C, state = "missing", rejected }) {
  const size = `${format.instance({ R, C })}: ${LABELS[state].toLowerCase()}`;
  return rejected ? `${size} in ${format.count(rejected, "case")}` : size;
}
