// The live workers, and what each is doing.

import { h } from "../core/dom.js";
import * as format from "../core/format.js";
import { card, table } from "./layout.js";
import { badge } from "./status.js";

export function workersCard({ items }, puzzles) {
  const columns = {
    Worker: (worker) => [
      `Process ${worker.pid}`,
      h("small", worker.host, worker.judges && " · judges"),
      otherVersions(worker, puzzles),
    ],
    State: ({ state, job, shard }) => [
      badge(state),
      job && h("small", h("a", { href: `/jobs/${job}` }, `Shard ${shard}`)),
    ],
  };
  const advice = ["No workers are running. Start some with ", h("code", "gridproof worker"), "."];
  return card("Workers", table(items, columns, advice));
}

/** A worker takes no job for a puzzle of which it has other versions than the API. */
function otherVersions({ versions }, puzzles) {
  return puzzles.map(({ id, solver_version, validator_version }) => {
    if (!versions[id]) return null;
    const { solver_version: solver, validator_version: validator } = versions[id];
    if (solver === solver_version && validator === validator_version) return null;
    const own = `solver ${solver}, validator ${validator}`;
    const wanted = `${solver_version} and ${validator_version}`;
    return h("small.error", `${format.words(id)}: ${own}. The API has ${wanted}.`);
  });
}
