// Steps through a replay in place. Every step is also a page of its own, at the address shown.

import { patch } from "./patch.js";

const PATIENCE_MS = 30000;
const KEYS = { ArrowLeft: "previous", ArrowRight: "next" };

const replay = document.getElementById("replay");
const connection = document.getElementById("connection");
const part = (id) => document.getElementById(id);
const usable = (link) => link && !link.hasAttribute("aria-disabled");

// Each move gives its address only when its turn comes, so that three quick presses go three steps.
let moves = [];
let playing = null;

async function show(address, remember) {
  const response = await fetch(address, { redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.type === "opaqueredirect") return "You are signed out. Reload to sign in.";
  if (!response.ok) return `The server answered with error ${response.status}.`;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("replay");
  patch(replay, fresh);
  replay.toggleAttribute("data-growing", fresh.hasAttribute("data-growing"));
  if (moves.length === 1) resetControls();
  const whole = new URL(address, location).searchParams.has("history") ? "&history=all" : "";
  remember?.(fresh.dataset.address + whole);
  return "";
}

// A control that has been touched no longer follows its attributes.
function resetControls() {
  part("slider").value = part("slider").defaultValue;
  for (const form of replay.querySelectorAll("form")) form.reset();
}

const replace = (address) => history.replaceState(null, "", address);
const push = (address) => history.pushState(null, "", address);

async function move(address, remember = replace, { instead = false } = {}) {
  const idle = !moves.length;
  moves = [...moves.slice(0, instead ? 1 : 8), { address, remember }];
  while (idle && moves.length) {
    const [turn] = moves;
    const to = turn.address();
    const trouble = to && (await show(to, turn.remember).catch(() => "The server cannot be reached."));
    const line = Object.assign(document.createElement("p"), { textContent: `${trouble} The step has not changed.` });
    connection.replaceChildren(...(trouble ? [line] : []));
    moves = trouble ? [] : moves.slice(1);
    if (trouble) stop();
  }
}

const follow = (id) => move(() => usable(part(id)) && part(id).href);

function stop() {
  clearTimeout(playing);
  playing = null;
  part("autoplay").textContent = "Play";
}

// At the end of a society that is still in play, it waits for more.
function play(wait = 0) {
  part("autoplay").textContent = "Pause";
  const mine = setTimeout(async () => {
    const more = usable(part("next"));
    if (!more && !replay.hasAttribute("data-growing")) return stop();
    if (!moves.length && !document.hidden) await move(() => part("next").href);
    const pace = Number(part("pace").querySelector("select").value);
    if (playing === mine) play(more ? pace : Math.max(pace, 1000));
  }, wait);
  playing = mine;
}

function send(form) {
  const query = new URLSearchParams(new FormData(form));
  move(() => `?${query}`, push, { instead: true });
}

function start() {
  part("autoplay").hidden = part("pace").hidden = false;
  part("autoplay").addEventListener("click", () => {
    if (playing) return stop();
    if (!usable(part("next")) && !replay.hasAttribute("data-growing")) follow("first").then(() => play(1000));
    else play();
  });
  replay.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='?']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    stop();
    const { id, href } = link;
    if (link.closest(".keys")) follow(id);
    else move(() => href, push);
  });
  replay.addEventListener("submit", (event) => {
    event.preventDefault();
    send(event.target);
  });
  replay.addEventListener("focusin", (event) => event.target.form && stop());
  replay.addEventListener("change", ({ target }) => target.form?.id === "viewpoint" && send(target.form));
  part("slider").addEventListener("input", ({ target }) => {
    stop();
    const query = new URLSearchParams(part("first").search);
    query.set("step", target.value);
    move(() => `?${query}`, replace, { instead: true });
  });
  addEventListener("keydown", (event) => {
    const taken = event.target.closest("input, select, .scroller") || event.altKey || event.ctrlKey || event.metaKey;
    if (taken || !KEYS[event.key]) return;
    event.preventDefault();
    stop();
    if (!event.repeat || !moves.length) follow(KEYS[event.key]);
  });
  addEventListener("popstate", () => {
    stop();
    const { href } = location;
    move(() => href, replace, { instead: true });
  });
}

if (part("controls")) start();
