// The controls of the form that the server draws, and how a new drawing replaces the old.

import { patch } from "../patch.js";

export const FIELDS = ':is(input, textarea, select, fieldset):is([data-do="set"], [data-do="rename"])';

const boxes = (field) => [...field.querySelectorAll("input")];

export function read(field) {
  if (field.type === "checkbox") return String(field.checked);
  if (field.type !== "fieldset") return field.value;
  // Those that were ticked before keep their order, which may matter.
  const ticked = boxes(field).filter((box) => box.checked).map((box) => box.value);
  const before = field.dataset.seen.split("\n").filter((value) => ticked.includes(value));
  return [...new Set([...before, ...ticked])].join("\n");
}

export function write(field, text) {
  if (field.type === "checkbox") field.checked = text === "true";
  else if (field.type !== "fieldset") field.value = text;
  else for (const box of boxes(field)) box.checked = text.split("\n").includes(box.value);
  field.dataset.seen = text;
}

// To what the server drew.
export function reset(field) {
  if (field.type === "checkbox") field.checked = field.defaultChecked;
  else if (field.type === "fieldset") boxes(field).forEach(reset);
  else if (field.options) field.selectedIndex = Math.max(0, [...field.options].findIndex((o) => o.defaultSelected));
  else if (field.value !== field.defaultValue) field.value = field.defaultValue;
}

export function labelOf(control) {
  const label = control.labels?.[0] ?? control.querySelector("legend");
  return (control.ariaLabel ?? (label ?? control).textContent).trim();
}

export function find(root, selector, path) {
  const wanted = JSON.stringify(path);
  const pathOf = ({ dataset }) => JSON.stringify(JSON.parse(dataset.path ?? dataset.place));
  return [...root.querySelectorAll(selector)].find((element) => pathOf(element) === wanted);
}

// Opens whatever hides it, and goes to its first field.
export function reveal(element) {
  for (let outer = element; outer; outer = outer.parentElement) if (outer.matches("details")) outer.open = true;
  element.querySelector(":scope > details[data-fold='0']")?.setAttribute("open", "");
  const inner = element.matches(".stack") ? null : element.querySelector(`${FIELDS}, button`);
  const control = inner?.matches("fieldset") ? inner.querySelector("input") : inner;
  if (!control) element.tabIndex = -1;
  (control ?? element).focus({ preventScroll: true });
  element.scrollIntoView({ block: "nearest" });
}

// What has the focus and what is open, so that both can follow a part that moves.
export function marks(root) {
  const focused = document.activeElement.closest("[data-path][data-do]");
  const open = [...root.querySelectorAll("details[data-path][open]")];
  return [...(root.contains(focused) ? [focused] : []), ...open].map((element) => ({
    element,
    path: JSON.parse(element.dataset.path),
    like: likeOf(element),
  }));
}

function likeOf(element) {
  if (element.matches("details")) return `details[data-fold="${element.dataset.fold}"]`;
  const value = element.matches("button[value]") ? `[value="${CSS.escape(element.value)}"]` : "";
  return `${element.localName}[data-path][data-do="${element.dataset.do}"]${value}`;
}

export const hasMoved = (mark, place) => JSON.stringify(place) !== JSON.stringify(mark.path);

export function redraw(root, html, marked, places) {
  const active = document.activeElement;
  const typing = active.matches(FIELDS) && active.matches('textarea, input:not([type="checkbox"])')
    ? { value: active.value, seen: active.dataset.seen, range: [active.selectionStart, active.selectionEnd] }
    : null;
  const moved = marked.map((mark, at) => ({ ...mark, place: places[at] })).filter((m) => hasMoved(m, m.place));
  const fresh = document.createElement("template");
  fresh.innerHTML = html;
  // Setting the value makes it the researcher's own, which no change of an attribute then touches.
  if (typing && active.value === active.defaultValue) active.value = typing.value;
  patch(root, fresh.content);

  for (const { element } of moved) if (element.open) element.open = false;
  for (const { element, like, place } of moved) {
    if (place && element.matches("details")) find(root, like, place)?.setAttribute("open", "");
  }
  const followed = moved.find(({ element }) => element.contains(active) && !element.matches("details"));
  const focused = followed ? followed.place && find(root, followed.like, followed.place) : active;
  for (const field of root.querySelectorAll(FIELDS)) if (!(typing && field === focused)) reset(field);
  if (followed) focused ? focused.focus() : active.blur();
  if (!typing || !focused?.isConnected) return;
  // It keeps what it saw too, so that someone else's change to it comes up as a conflict.
  focused.dataset.drawn = focused.dataset.seen;
  focused.dataset.seen = typing.seen;
  if (focused === active) return;
  focused.value = typing.value;
  if (typing.range[0] !== null) focused.setSelectionRange(...typing.range);
}
