// Why a grid has no answer, shown on the grid a step at a time.

import { h, patch, replace } from "../core/dom.js";
import * as format from "../core/format.js";
import { sizeOf } from "../core/instances.js";
import { remember } from "../core/router.js";
import { legend } from "./board.js";
import { Stage } from "./stage.js";
import { clamp } from "./viewport.js";

export function proof(view, result, query) {
  const steps = view.proofSteps(result);
  let at;
  const grid = new Stage(sizeOf(result.params), {
    label: `The proof that ${format.instance(result.params)} is impossible`,
    paint: (pen) => steps[at].draw(pen),
  });
  const argument = h("p.argument", { "aria-live": "polite" });
  const [key, counter] = [h("div"), h("span")];
  const back = h("button", { onclick: () => go(at - 1) }, "Back");
  const next = h("button.primary", { onclick: () => go(at + 1) }, "Next step");

  function show(step) {
    at = clamp(step, 0, steps.length - 1);
    patch(argument, steps[at].text);
    patch(counter, `Step ${at + 1} of ${steps.length}`);
    replace(key, legend(steps[at].legend));
    [back.ariaDisabled, next.ariaDisabled] = [at === 0, at === steps.length - 1];
    grid.show([0, 0]);
  }

  function go(step) {
    show(step);
    remember({ "proof-step": at + 1 });
  }

  show((Number.parseInt(query["proof-step"]) || 1) - 1);
  const controls = steps.length > 1 && h("div.steps", back, counter, next);
  return h("div.replay", grid, controls, argument, key);
}
