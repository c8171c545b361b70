// Builds and updates elements. A string only ever becomes a text node, never markup.

/** @typedef {Node | string | false | undefined} Child */

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * @param {Element} node
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...present(children));
  return node;
}

/**
 * @param {string} tag
 * @param {string | Record<string, string | number>} attributes a string is the class
 * @param {Child[]} children
 */
export function el(tag, attributes, ...children) {
  return build(document.createElement(tag), typeof attributes === "string" ? { class: attributes } : attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Node | undefined} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("data-key") : null);

/**
 * Changes only what differs, so that focus, selected text and an open menu survive a refresh.
 * An element with a data-key moves with its key, and never comes to stand for another.
 * @param {Node} parent
 * @param {Node[]} wanted
 */
function patch(parent, wanted) {
  const keyed = new Map([...parent.childNodes].map((node) => [keyOf(node), node]));
  wanted.forEach((fresh, i) => {
    const key = keyOf(fresh);
    if (key !== null && key !== keyOf(parent.childNodes[i])) parent.insertBefore(keyed.get(key) ?? fresh, parent.childNodes[i] ?? null);
    const old = parent.childNodes[i];
    if (!old) parent.appendChild(fresh);
    else if (old.isEqualNode(fresh)) return;
    else if (old instanceof Element && fresh instanceof Element && old.nodeName === fresh.nodeName) {
      for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      patch(old, [...fresh.childNodes]);
    } else old.replaceWith(fresh);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/**
 * @param {string} id
 * @param {Child[]} children
 */
export function show(id, ...children) {
  const focused = document.activeElement;
  patch(byId(id), [...el("div", {}, ...children).childNodes]);
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true }); // moving it lost that
}

/**
 * @param {string} text
 * @param {string} tone good, warn, bad or empty
 */
export const badge = (text, tone) => el("span", `badge ${tone}`, text);

/**
 * Marks what is true only of this moment, so that it is hidden once the figures are old.
 * @param {Child[]} children
 */
export const live = (...children) => el("span", "live", ...children);

/** @param {Record<string, Child>} values by label */
export function facts(values) {
  return el("dl", "facts", ...Object.entries(values).map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value))));
}
