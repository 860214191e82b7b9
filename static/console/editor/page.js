// The Design tab. Whatever the researcher does becomes an edit in the outbox. The server takes them
// one by one, and after the last it draws the form anew.

import { FIELDS, find, hasMoved, labelOf, marks, read, redraw, reset, reveal, write } from "./fields.js";
import { Outbox } from "./outbox.js";

const PAUSE_MS = 600;
const RETRY_MS = 2000;
const PATIENCE_MS = 120_000;
const NOT_TAKEN = {
  400: "The server could not read it.",
  413: "It is too large.",
  500: "The server failed on it.",
  cut: "It is too large, or the connection was lost.",
};

const editor = document.getElementById("editor");
const root = document.getElementById("editor-form");
const status = document.getElementById("saving");
const undo = document.getElementById("undo");
const outbox = new Outbox(editor.dataset.store);

const drawn = () => root.firstElementChild.dataset;
const announce = (name, detail) => document.dispatchEvent(new CustomEvent(name, { detail }));
const sectionInAddress = () => new URLSearchParams(location.search).get("section") ?? "basics";

// Rows of the grids that stay though they are empty.
const rows = new Set();
let timer, sending, trouble, part = null;
// Whether the form is to be drawn anew, what to go to then, and where to go once all is saved.
let stale = false, target = null, leaving = null;

function record(control, edit, pause = 0) {
  const path = JSON.parse(control.dataset.path ?? "[]");
  outbox.add({ do: control.dataset.do, path, base: Number(drawn().version), label: labelOf(control), ...edit });
  undo.hidden = true;
  refresh(pause);
}

function recordField(field, pause) {
  const value = read(field), { seen } = field.dataset;
  if (value === seen) return;
  field.dataset.seen = value;
  delete field.dataset.drawn;
  record(field, { value, seen }, pause);
}

// A name, or the file's text, is saved only when the researcher leaves it.
function recordWhole(field) {
  if (field.matches("[data-when-left]")) recordField(field);
}

function refresh(pause = 0) {
  stale = true;
  clearTimeout(timer);
  timer = setTimeout(send, pause);
  showState();
}

function post(edits, view, options) {
  const body = new FormData();
  body.set("csrfmiddlewaretoken", editor.querySelector("[name=csrfmiddlewaretoken]").value);
  for (const edit of edits) edit.tried = true;
  body.set("sent", JSON.stringify({ edits, view }));
  if (edits[0]?.file) body.set("file", edits[0].file);
  return fetch(editor.dataset.save, { method: "POST", body, redirect: "manual", ...options });
}

async function send() {
  clearTimeout(timer);
  timer = null;
  if (sending) return;
  sending = true;
  try {
    while (!timer && (outbox.waiting.length || (stale && !leaving))) await sendNext();
    trouble = null;
  } catch (error) {
    trouble = error.cause ?? "There is no connection. Trying again…";
    stale = true;
    timer = setTimeout(send, RETRY_MS);
  }
  sending = false;
  if (leaving && (trouble || !outbox.waiting.length)) {
    // What is held must be seen first.
    if (!outbox.held.length) location.assign(leaving);
    leaving = null;
    if (!trouble) refresh();
  }
  showState();
}

async function sendNext() {
  const [edit, more] = outbox.waiting;
  const marked = marks(root), active = document.activeElement;
  const view = more || leaving ? null : {
    base: Number(drawn().version),
    section: sectionInAddress(),
    rows: [...rows],
    places: marked.map((mark) => mark.path),
  };
  stale = !view;
  const response = await post(edit ? [edit] : [], view, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch((error) => {
    // The server hangs up on a file that is too large, which must not hold up the edits behind it.
    if (!edit?.file) throw error;
    return { status: "cut" };
  });
  if (edit && response.status in NOT_TAKEN) {
    stale = true;
    return outbox.hold(edit, { state: "failed", why: NOT_TAKEN[response.status] });
  }
  if (!response.ok) {
    const isShutOut = response.type === "opaqueredirect" || [403, 404].includes(response.status);
    throw new Error("Not saved", { cause: isShutOut ? "Reload the page, and sign in again." : "The server is in trouble. Trying again…" });
  }
  const answer = await response.json();
  if (edit) settle(edit, answer.results[0]);
  if (!view) return;
  const shifted = marked.some((mark, at) => hasMoved(mark, answer.places[at]));
  const hasLeft = document.activeElement !== active && (shifted || answer.version !== view.base + Boolean(edit) || edit?.do !== "set");
  // A drawing that is behind the researcher would take back what they did meanwhile.
  if (stale || outbox.waiting.length || hasLeft) stale = true;
  else show(answer, marked);
}

function settle(edit, result) {
  if (result.state !== "saved") return outbox.hold(edit, result);
  outbox.drop(edit);
  if (result.path) target = () => document.activeElement.matches("button, body") && find(root, "[data-place]", result.path);
  if (["remove", "discard"].includes(edit.do) && result.version === edit.base + 1 && !outbox.waiting.length) {
    undo.dataset.base = result.version;
    undo.hidden = false;
  }
}

function show(answer, marked) {
  const before = Number(drawn().version), hadFocus = root.contains(document.activeElement);
  redraw(root, answer.html, marked, answer.places);
  showUnsaved();
  document.getElementById("study-name").textContent = answer.name;
  const element = target?.();
  target = null;
  if (element) reveal(element);
  else if (hadFocus && document.activeElement === document.body) {
    (undo.hidden ? root.querySelector('[id^="section-"]') : undo).focus({ preventScroll: true });
  }
  if (answer.version !== before) announce("study-saved", { version: answer.version, part });
}

// What is not saved is still shown in its field, wherever that is sure to be the same field.
function showUnsaved() {
  for (const edit of [...outbox.held, ...outbox.waiting]) {
    const isSure = edit.base === Number(drawn().version) || edit.path.every((step) => typeof step === "string");
    const field = isSure && edit.do === "set" && find(root, FIELDS, edit.path);
    if (field && field !== document.activeElement) write(field, edit.value);
  }
}

function showState() {
  const busy = outbox.waiting.length || sending || stale;
  const state = (trouble && outbox.waiting.length) || (!busy && outbox.held.length) ? "unsaved" : busy && !trouble ? "saving" : "saved";
  const words = { unsaved: `Not saved. ${trouble ?? ""}`.trim(), saving: outbox.waiting.length ? "Saving…" : "Saved", saved: trouble ? `Saved. ${trouble}` : "Saved" };
  status.dataset.state = state;
  if (status.textContent !== words[state]) status.textContent = words[state];
  const tray = document.getElementById("held");
  for (const notice of [...tray.children]) if (!outbox.held.some((edit) => edit.id === notice.id)) notice.remove();
  for (const edit of outbox.held) if (!document.getElementById(edit.id)) tray.append(noticeOf(edit));
}

function noticeOf(edit) {
  const notice = document.getElementById("held-edit").content.firstElementChild.cloneNode(true);
  const piece = (name) => notice.querySelector(`[data-part="${name}"]`);
  const { state, why, theirs, path, version } = edit.held;
  notice.id = edit.id;
  piece("label").textContent = edit.label;
  piece("why").textContent = why;
  piece("value").value = edit.value ?? "";
  piece("theirs").value = theirs ?? "";
  piece("value").parentElement.hidden = !["set", "rename"].includes(edit.do);
  piece("theirs").parentElement.hidden = state !== "conflict";
  piece("keep").hidden = state === "refused";
  if (state !== "conflict") [piece("keep").textContent, piece("drop").textContent] = ["Try again", "Dismiss"];
  const decide = (again) => () => {
    outbox.drop(edit);
    if (again) outbox.add({ ...edit, held: undefined, tried: false, ...again });
    target = () => edit.path.length && find(root, "[data-place]", path ?? edit.path);
    refresh();
  };
  piece("keep").onclick = decide(state === "conflict" ? { seen: theirs, path, base: version } : {});
  piece("drop").onclick = decide(null);
  return notice;
}

function focusPart(now) {
  if (now !== part) announce("study-focus", { part: (part = now) });
}

root.addEventListener("input", ({ target: control }) => {
  const field = control.closest(FIELDS);
  if (field && !("whenLeft" in field.dataset)) recordField(field, PAUSE_MS);
});

root.addEventListener("change", ({ target: control }) => {
  const field = control.closest(FIELDS);
  if (field) {
    recordField(field);
    if (timer) refresh();
  } else if (control.type === "file") {
    for (const file of control.files) record(control, { value: file.name, label: file.name, file });
    control.value = "";
  }
});

root.addEventListener("focusin", ({ target: control }) => {
  const row = control.closest("[data-row]");
  if (row) rows.add(row.dataset.row);
  const [top, at] = JSON.parse(control.closest("[data-place]")?.dataset.place ?? "[]");
  focusPart(top === "parts" && at !== undefined ? at + 1 : null);
});

root.addEventListener("focusout", ({ target: field }) => {
  if (document.hasFocus()) recordWhole(field);
  // While it had the focus, it was spared what the server drew.
  if (!("drawn" in field.dataset) || !document.hasFocus() || read(field) !== field.dataset.seen || outbox.held.length) return;
  reset(field);
  field.dataset.seen = field.dataset.drawn;
  delete field.dataset.drawn;
});

root.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // The second click of a double click would add another, or remove the next.
  if (!button || event.detail > 1) return;
  const { from, vary, fill } = button.dataset;
  if (fill) {
    const field = document.getElementById(fill);
    field.value ||= button.value;
    field.focus();
    return recordField(field);
  }
  if (!vary) return record(button, { value: (document.getElementById(from) ?? button).value });
  const list = document.getElementById(vary), { value } = list;
  if (!value) return list.focus();
  list.value = "";
  rows.add(value);
  target = () => [...root.querySelectorAll("[data-row]")].find((row) => row.dataset.row === value);
  refresh();
});

undo.addEventListener("click", () => record(undo, { do: "undo", base: Number(undo.dataset.base) }));

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || link.target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (root.contains(link) && link.dataset.section) {
    event.preventDefault();
    if (link.dataset.section !== sectionInAddress()) history.pushState(null, "", `?section=${link.dataset.section}`);
    target = () => document.getElementById(link.dataset.to);
    refresh();
  } else if (outbox.waiting.length && !trouble) {
    // The next page is to show the study as it is here.
    event.preventDefault();
    leaving = link.href;
    send();
  }
});

addEventListener("pagehide", () => {
  recordWhole(document.activeElement);
  const edits = outbox.waiting;
  if (edits.length && !edits.some((edit) => edit.file)) post(edits, null, { keepalive: true }).catch(() => {});
});
addEventListener("beforeunload", (event) => outbox.wouldBeLost && event.preventDefault());
addEventListener("pageshow", (event) => event.persisted && refresh());
addEventListener("popstate", () => recordWhole(document.activeElement));
// Someone else may have changed the study while this window was in the background.
for (const name of ["popstate", "online", "focus"]) addEventListener(name, () => refresh());

showUnsaved();
if (outbox.waiting.length) refresh();
else showState();
