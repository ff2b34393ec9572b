// Forms and buttons that act. Each acts once for one intention, and shows the server's refusal.

import { pathOf, url } from "../core/address.js";
import { createJobs } from "../core/api.js";
import { h, replace } from "../core/dom.js";
import { refreshNow } from "../core/refresh.js";
import { navigate } from "../core/router.js";
import { withLabel } from "./fields.js";
import { dismissToast, icon, notice, toast } from "./status.js";

/** The values of forms that were filled in but not yet sent, for when they are shown again. */
export const drafts = new Map();

const runningActions = new Set();

/**
 * `submit` gets the values by name, and what it throws is shown. The form takes no second press
 * until `submit` has ended. `draft` is the form's key in `drafts`, if it has one.
 */
export function form({ submit, draft }, ...content) {
  const refusal = h("div.refusal", { role: "alert" });
  const element = h("form", { onsubmit, oninput }, content, refusal);
  if (drafts.has(draft)) fillIn(element, drafts.get(draft));

  function clearRefusal() {
    replace(refusal);
    for (const control of element.elements) control.ariaInvalid = null;
  }

  function oninput() {
    clearRefusal();
    if (draft) drafts.set(draft, valuesOf(element));
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    clearRefusal();
    try {
      await submit(valuesOf(element));
    } catch (error) {
      const culprit = element.querySelector(`[data-field~="${CSS.escape(error.field ?? "")}"]`);
      const label = culprit?.closest(".field").firstChild.textContent;
      replace(refusal, notice("bad", withLabel(error, label)));
      culprit?.setAttribute("aria-invalid", "true");
      culprit?.focus();
    }
    element.ariaBusy = null;
  }

  return element;
}

/** A form whose values go into the page's query. A choice applies at once, and text on Enter. */
export function filterForm(query, ...content) {
  const element = form({ submit: (values) => navigate(url(pathOf(), values)) }, content);
  element.classList.add("filters");
  element.onchange = ({ target }) => target.matches("select") && element.requestSubmit();
  fillIn(element, query);
  return element;
}

/** Checkboxes that share a name give a line each, as a text area would. */
function valuesOf(element) {
  const data = new FormData(element);
  const valueOf = (all) => (all.length > 1 ? all.join("\n") : all[0]);
  return Object.fromEntries([...data.keys()].map((name) => [name, valueOf(data.getAll(name))]));
}

/** The reverse of `valuesOf`. Fields that `values` does not name keep what they have. */
export function fillIn(element, values) {
  for (const control of element.querySelectorAll("[name]")) {
    const value = values[control.name];
    if (value === undefined) continue;
    if (control.type === "checkbox") {
      control.checked = value.split("\n").includes(control.value);
    } else if (control.type !== "file") {
      control.value = value;
    } else if (value.name) {
      const chosen = new DataTransfer();
      chosen.items.add(value);
      control.files = chosen.files;
    }
  }
}

/** A button that runs `act`, and then has the page catch up. `id` says which action it is. */
export function actionButton(selector, id, content, act) {
  async function onclick({ detail: clicks, currentTarget: button }) {
    // By the second click of a double click, another button may have taken this one's place.
    if (clicks > 1 || runningActions.has(id)) return;
    runningActions.add(id);
    button.ariaBusy = "true";
    dismissToast();
    await act().catch((error) => toast(error.message));
    runningActions.delete(id);
    button.ariaBusy = null;
    refreshNow();
  }
  const attributes = { id, type: "button", "aria-busy": runningActions.has(id) && "true", onclick };
  return h(selector, attributes, content);
}

export function downloadButton(selector, label, act) {
  return actionButton(selector, label, [icon("download"), label], act);
}

/** `textOf` is asked only on a press, because a text may be long. */
export function copyButton(textOf, id = "copy") {
  const outcome = h("span.muted", { role: "status" });
  const act = () => copy(textOf()).then(() => replace(outcome, "Copied"));
  const button = actionButton("button.small", id, [icon("copy"), "Copy"], act);
  return h("span.actions", outcome, button);
}

/** Browsers offer `navigator.clipboard` only over https and on localhost. */
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  const copied = document.execCommand("copy");
  document.oncopy = null;
  if (!copied) throw new Error("The browser does not allow copying here.");
}

export function submitJobs(requests) {
  return createJobs(requests.map((request) => ["/v1/jobs", request]));
}

/** Make a job, and go to its page. */
export async function startJob(request) {
  const [job] = await submitJobs([request]);
  await navigate(`/jobs/${job.id}`);
}
