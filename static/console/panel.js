// Keeps the panel in step with the editor beside it. At most one request is under way.

import { patch } from "./patch.js";

const SETTLE_MS = 400;
const RETRY_MS = 3000;
const PATIENCE_MS = 60_000; // The first prompt loads the provider's SDK.

const panel = document.getElementById("panel");
const live = document.getElementById("panel-live");
const trouble = document.getElementById("panel-trouble");
const screen = document.getElementById("panel-screen");

// The reader's choices. One that the study no longer has is kept, in case it comes back.
const chosen = {};
let timer;
let busy = false;
let due = false;

function refreshIn(ms) {
  clearTimeout(timer);
  timer = setTimeout(refresh, ms);
}

async function refresh() {
  due = true;
  if (busy) return;
  busy = true;
  while (due) {
    due = false;
    const words = await load().catch(() => "Connection lost, so this may be out of date.");
    if (trouble.textContent !== words) trouble.textContent = words;
  }
  busy = false;
}

/** Returns what went wrong, if anything. */
async function load() {
  const asked = JSON.stringify(chosen);
  const shown = live.querySelector("[data-version]")?.dataset.version ?? "";
  const response = await fetch(`${panel.dataset.source}?${new URLSearchParams({ ...chosen, shown })}`, {
    redirect: "manual",
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch((error) => {
    refreshIn(RETRY_MS);
    throw error;
  });
  if (response.type === "opaqueredirect") return "You are signed out, so this may be out of date.";
  if (!response.ok) return `This may be out of date. The server gave error ${response.status}.`;
  const fresh = document.createElement("template");
  fresh.innerHTML = await response.text();
  if (asked !== JSON.stringify(chosen)) return "";
  patch(live, fresh.content);
  // A list that the reader has used no longer follows its markup.
  for (const list of live.querySelectorAll("select")) {
    list.value = list.querySelector("[selected]").value;
  }
  showScreen();
  return "";
}

function showScreen() {
  const { page, frame } = document.getElementById("panel-screens")?.dataset ?? {};
  screen.hidden = !frame;
  if (!frame) return;
  if (page === screen.dataset.page) return screen.contentWindow.postMessage(frame, location.origin);
  screen.dataset.page = page;
  screen.contentWindow.location.replace(page); // Setting `src` would add a step for Back.
}

function choose(name, value, ms) {
  if (chosen[name] === value) return;
  chosen[name] = value;
  if (name === "part") chosen.screen = chosen.prompt = "";
  refreshIn(ms);
}

function pick(event) {
  const control = event.target.closest(event.type === "click" ? "button" : "select");
  if (control) choose(control.dataset.choice, control.value, 0);
}

live.addEventListener("click", pick);
live.addEventListener("change", pick);
screen.addEventListener("load", showScreen);
document.addEventListener("study-saved", () => refreshIn(SETTLE_MS));
document.addEventListener("study-focus", ({ detail: { part } }) => {
  if (part) choose("part", String(part), SETTLE_MS);
});
refresh();
