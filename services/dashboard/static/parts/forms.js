// Forms and buttons that act. The server checks the values, and its refusal is shown.

import { write } from "../core/api.js";
import { copy } from "../core/clipboard.js";
import { h, replace } from "../core/dom.js";
import { refreshNow } from "../core/polling.js";
import { navigate } from "../core/router.js";
import { toast } from "../core/toast.js";
import { icon } from "./icons.js";
import { notice } from "./status.js";

/** `submit` gets the values by name. What it throws is shown, at the field that it names. */
export function form(submit, ...content) {
  const refusal = h("div.refusal", { role: "alert" });
  const element = h("form", content, refusal);
  const run = oneAtATime(element, async () => {
    replace(refusal);
    for (const control of element.elements) control.ariaInvalid = null;
    try {
      await submit(Object.fromEntries(new FormData(element)));
    } catch (error) {
      replace(refusal, notice("bad", error.message));
      const culprit = element.elements.namedItem(error.field);
      culprit?.setAttribute("aria-invalid", "true");
      culprit?.closest("details")?.setAttribute("open", "");
      culprit?.focus();
    }
  });
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    run();
  });
  return element;
}

/** A button that runs `act`, and then has the page catch up with what it did. */
export function actionButton(selector, attributes, content, act) {
  const button = h(selector, { type: "button", ...attributes }, content);
  const run = () => act().then(refreshNow, (error) => toast(error.message));
  const press = oneAtATime(button, run);
  // By the second click of a double-click, another button may have taken this one's place.
  button.addEventListener("click", ({ detail: clicks }) => clicks > 1 || press());
  return button;
}

/** `textOf` is asked only on a press, because a text may be long. */
export function copyButton(textOf) {
  const outcome = h("span.muted", { role: "status" });
  const act = () => copy(textOf()).then(() => replace(outcome, "Copied"));
  return h("span.actions", outcome, actionButton("button.small", {}, [icon("copy"), "Copy"], act));
}

export function downloadButton(label, act) {
  return actionButton("button", { id: label }, [icon("download"), label], act);
}

export async function startJob(request) {
  const job = await write("/v1/jobs", request);
  navigate(`/jobs/${job.id}`);
}

/** Disabling the element instead would take the keyboard's focus away from it. */
function oneAtATime(element, run) {
  let running = false;
  return async () => {
    if (running) return;
    [running, element.ariaBusy] = [true, "true"];
    await run();
    [running, element.ariaBusy] = [false, null];
  };
}
