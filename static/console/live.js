// Keeps a page up to date, and says so when it cannot.

import { patch } from "./patch.js";

const PATIENCE_MS = 8000;

const live = document.getElementById("live");
const connection = document.getElementById("connection");
const everyMs = Number(live.dataset.everyMs ?? 1000);
let updated = new Date();

async function refresh() {
  const response = await fetch(live.dataset.source + location.search, {
    redirect: "manual",
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (response.type === "opaqueredirect") return "You are signed out. Reload to sign in.";
  if (!response.ok) return `The server answered with error ${response.status}. Trying again.`;
  const fresh = document.createElement("template");
  fresh.innerHTML = await response.text();
  patch(live, fresh.content);
  updated = new Date();
  return "";
}

function report(trouble) {
  const time = updated.toISOString().slice(11, 19);
  const words = trouble && `${trouble} This page is as of ${time} UTC.`;
  if (words === connection.textContent) return;
  const line = Object.assign(document.createElement("p"), { textContent: words });
  connection.replaceChildren(...(words ? [line] : []));
}

async function poll() {
  if (!document.hidden) report(await refresh().catch(() => "Connection lost. Trying again."));
  setTimeout(poll, everyMs);
}

setTimeout(poll, everyMs);
