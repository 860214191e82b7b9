/** Make an element: `h("p.hint", {id}, "text")`. Strings always become text, never markup. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  fill(node, ...children);
  return node;
}

/** Replace a node's children, leaving out the empty ones. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
}

/** Set text only when it differs, so that a live region does not repeat itself. */
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const drawn = new WeakMap();

/** Fill a node from `draw(data)` only when the data has changed, which keeps focus and scroll. */
export function redraw(node, data, draw) {
  const json = JSON.stringify(data ?? null);
  if (drawn.get(node) === json) return;
  drawn.set(node, json);
  fill(node, draw(data));
}

let ids = 0;
export const newId = () => `id-${++ids}`;

/** Give focus to a block that has just appeared, and show the page from its top. */
export function present(node) {
  if (document.querySelector("dialog[open]")) return;
  node.focus({ preventScroll: true });
  scrollTo(0, 0);
  if (node.getBoundingClientRect().top > innerHeight * 0.7) node.scrollIntoView();
}

/** `total` marks in a row, of which the first `done` are filled. */
export function marks(selector, done, total) {
  const each = Array.from({ length: total }, (_, index) => h(index < done ? "span.done" : "span"));
  return h(selector, { "aria-hidden": "true" }, each);
}
