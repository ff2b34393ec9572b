// What the visitor has typed or chosen, so that it is still there when a form is built again.

const drafts = new Map();

/** Fill the named controls within `element` from the draft `key`, and note their changes in it. */
export function keepInput(key, element) {
  for (const control of element.querySelectorAll("[name]")) {
    const id = `${key} ${control.name}`;
    const property = { checkbox: "checked", file: "files" }[control.type] ?? "value";
    if (drafts.has(id)) control[property] = drafts.get(id);
    control.addEventListener("input", () => drafts.set(id, control[property]));
  }
  return element;
}

export function forgetDrafts() {
  drafts.clear();
}
