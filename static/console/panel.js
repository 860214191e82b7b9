// Keeps the panel in step with the editor beside it.

import { patch } from "./patch.js";

const SETTLE_MS = 400;
const RETRY_MS = 3000;
const PATIENCE_MS = 120_000;
const CONSENT = "Consent";

const trouble = document.getElementById("panel-trouble");
const screen = document.getElementById("panel-screen");

/** A piece of the panel that the server draws. It has at most one request under way. */
class Fragment {
  // The reader's choices. One that the study no longer has is kept, in case it comes back.
  chosen = {};
  trouble = "";
  // How long the last request took.
  tookMs = 0;
  #timer;
  #turn = Promise.resolve();
  #queued = false;
  #drawn;

  constructor(id, drawn) {
    this.node = document.getElementById(id);
    this.#drawn = drawn;
    this.refreshIn(0);
  }

  refreshIn(ms) {
    clearTimeout(this.#timer);
    this.node.ariaBusy = true;
    this.#timer = setTimeout(() => {
      if (!this.#queued) this.#turn = this.#turn.then(() => this.#refresh());
      this.#queued = true;
    }, ms);
  }

  async #refresh() {
    this.#queued = false;
    const began = performance.now();
    try {
      this.trouble = await this.#load();
      this.tookMs = performance.now() - began;
    } catch {
      this.trouble = "The connection is lost.";
      this.refreshIn(RETRY_MS);
    }
    this.node.ariaBusy = this.#queued;
    const why = sample.trouble || estimate.trouble;
    const words = why && `${why} This panel may be out of date.`;
    if (trouble.textContent !== words) trouble.textContent = words;
  }

  /** Returns what went wrong, if anything. */
  async #load() {
    const shown = this.node.querySelector("[data-version]")?.dataset.version ?? "";
    const query = () => String(new URLSearchParams({ ...this.chosen, shown }));
    const asked = query();
    const response = await fetch(`${this.node.dataset.source}?${asked}`, {
      redirect: "manual",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (response.type === "opaqueredirect") return "You are signed out.";
    if (!response.ok) return `The server answered with error ${response.status}.`;
    const fresh = document.createElement("template");
    fresh.innerHTML = await response.text();
    if (asked === query()) {
      patch(this.node, fresh.content);
      this.#drawn?.();
    }
    return "";
  }
}

const estimate = new Fragment("panel-estimate");
const sample = new Fragment("panel-sample", () => {
  // A list that the reader has used no longer follows its markup.
  for (const list of sample.node.querySelectorAll("select")) {
    list.value = list.querySelector("[selected]").value;
  }
  showScreen();
});

function showScreen() {
  const { page, frame } = document.getElementById("panel-screens")?.dataset ?? {};
  screen.hidden = !frame;
  if (!frame) return;
  if (page === screen.dataset.page) {
    screen.contentWindow.postMessage({ frame }, location.origin);
  } else {
    screen.dataset.page = page;
    screen.contentWindow.location.replace(page); // Setting `src` would add a step for Back.
  }
}

function choose(name, value, ms) {
  const { chosen } = sample;
  if (chosen[name] === value) return;
  chosen[name] = value;
  if (name === "part") chosen.screen = chosen.prompt = "";
  sample.refreshIn(ms);
}

function pick(event) {
  const control = event.target.closest(event.type === "click" ? "button" : "select");
  if (control) choose(control.dataset.choice, control.value, 0);
}

sample.node.addEventListener("click", pick);
sample.node.addEventListener("change", pick);
screen.addEventListener("load", showScreen);
document.addEventListener("study-saved", () => {
  sample.refreshIn(SETTLE_MS);
  // A slow estimate waits for a longer pause, so that typing does not keep the server busy.
  estimate.refreshIn(Math.max(SETTLE_MS, Math.min(estimate.tookMs, RETRY_MS)));
});
document.addEventListener("study-focus", ({ detail: { part } }) => {
  if (!part) return;
  choose("part", String(part), SETTLE_MS);
  if (sample.chosen.screen === CONSENT) choose("screen", "", SETTLE_MS);
});
document.addEventListener("focusin", ({ target }) => {
  if (target.closest("#section-consent")) choose("screen", CONSENT, 0);
});
