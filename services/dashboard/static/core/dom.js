// Build and update elements. Strings only ever become text nodes, never markup.

import { ROOT } from "./address.js";

/** `h("a.button", { href, onclick }, "Text")`. Attributes are optional; lists are flattened. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return fill(element, content);
}

export function svg(tag, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), content);
}

/** A message of the server's, with what it puts between backticks set as code. */
export function prose(message) {
  if (typeof message !== "string") return message;
  return message.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? h("code", part) : part));
}

export function replace(parent, ...content) {
  keepingFocus(() => parent.replaceChildren(...nodes(content)));
}

/**
 * Like `replace`, but touch only what differs, so that live updates spare selections and clicks.
 * An element that is kept keeps its listeners: its attributes must say what they do.
 */
export function patch(parent, ...content) {
  keepingFocus(() => patchChildren(parent, nodes(content)));
}

function patchChildren(parent, wanted) {
  const present = [...parent.childNodes];
  wanted.forEach((node, i) => {
    const old = present[i];
    if (!old) parent.append(node);
    else if (!old.cloneNode().isEqualNode(node.cloneNode())) old.replaceWith(node);
    else patchChildren(old, [...node.childNodes]);
  });
  for (const surplus of present.slice(wanted.length)) surplus.remove();
}

/** If `change` removes the focused element, focus its successor of the same id. */
function keepingFocus(change) {
  const focused = document.activeElement;
  change();
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

function fill(element, content) {
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "href" && value?.startsWith("/")) element.setAttribute(name, ROOT + value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(content));
  return element;
}

function nodes(content) {
  const present = content.flat(Infinity).filter(isPresent);
  return present.map((child) => (child instanceof Node ? child : new Text(child)));
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}
