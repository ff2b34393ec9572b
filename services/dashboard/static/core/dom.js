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

/** A text with what it puts between backticks set as code. */
export function prose(message) {
  if (typeof message !== "string") return message;
  return message.split(/`([^`\n]+)`/).map((part, i) => (i % 2 ? h("code", part) : part));
}

export function replace(parent, ...content) {
  keepingFocus(() => parent.replaceChildren(...nodes(content)));
}

/**
 * Like `replace`, but touch only what differs, so that a refresh leaves selections, scrolled boxes
 * and the focus alone. An element that is kept takes over its successor's `onclick`, so a button
 * always acts on the latest data.
 */
export function patch(parent, ...content) {
  keepingFocus(() => patchChildren(parent, nodes(content)));
}

/** Content with a state of its own, such as a replay. `patch` leaves it until its `key` changes. */
export function keyed(key, ...content) {
  return h("div.stack", { "data-key": key }, content);
}

function patchChildren(parent, wanted) {
  const present = [...parent.childNodes];
  wanted.forEach((node, i) => (present[i] ? patchNode(present[i], node) : parent.append(node)));
  for (const surplus of present.slice(wanted.length)) surplus.remove();
}

function patchNode(old, node) {
  const key = node.dataset?.key;
  if (old.nodeName !== node.nodeName || old.id !== node.id || old.dataset?.key !== key) {
    old.replaceWith(node);
  } else if (node instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
  } else if (key === undefined) {
    for (const name of old.getAttributeNames()) {
      // Whether `details` are open is the visitor's choice.
      if (!node.hasAttribute(name) && name !== "open") old.removeAttribute(name);
    }
    for (const { name, value } of node.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
    old.onclick = node.onclick;
    patchChildren(old, [...node.childNodes]);
  }
}

/**
 * If `change` removes the focused element, focus the new one with its id, or else the group that
 * it stood in. A different button in the same place never gets the focus.
 */
function keepingFocus(change) {
  const focused = document.activeElement;
  const group = focused.parentElement?.closest("[tabindex]");
  change();
  if (focused.isConnected) return;
  const successors = [document.getElementById(focused.id), group, document.querySelector("main")];
  successors.find((element) => element?.isConnected).focus({ preventScroll: true });
}

function fill(element, content) {
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (isAbsent(value)) continue;
    // A handler that happened to return false would cancel its event, such as a key press.
    if (name.startsWith("on")) element[name] = (event) => void value(event);
    else if (name === "href" && value.startsWith("/")) element.setAttribute(name, ROOT + value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(content));
  return element;
}

/** What is absent leaves an empty text in its place, so that `patch` finds the rest in theirs. */
function nodes(content) {
  const toNode = (child) =>
    child instanceof Node ? child : new Text(isAbsent(child) ? "" : child);
  return content.flat(Infinity).map(toNode);
}

function isAbsent(value) {
  return value === null || value === undefined || value === false;
}
