// Keeps each open prompt in step with the page beside it, and each page from taking the focus.

import { patch } from "./patch.js";

const EVERY_MS = 1000;
const PATIENCE_MS = 60_000; // The first prompt loads the provider's SDK.

const model = document.getElementById("model");

async function fetched(panel) {
  const query = new URLSearchParams({ model: model.value });
  const response = await fetch(`${panel.dataset.source}?${query}`, {
    redirect: "manual",
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (response.type === "opaqueredirect") return trouble("You are signed out. Reload to sign in.");
  return response.ok ? response.text() : trouble(`Error ${response.status}. Trying again.`);
}

const trouble = (words) => `<p class="error">${words}</p>`;

async function poll(panel) {
  if (!panel.hidden && !document.hidden) {
    const fresh = document.createElement("template");
    fresh.innerHTML = await fetched(panel).catch(() => trouble("Connection lost. Trying again."));
    patch(panel, fresh.content);
  }
  setTimeout(poll, panel.hidden ? EVERY_MS / 10 : EVERY_MS, panel);
}

for (const button of document.querySelectorAll(".own-seat [aria-controls]")) {
  const panel = document.getElementById(button.getAttribute("aria-controls"));
  button.addEventListener("click", () => {
    panel.hidden = !panel.hidden;
    button.setAttribute("aria-expanded", !panel.hidden);
    if (!panel.hidden) panel.scrollIntoView({ block: "nearest" });
  });
  poll(panel);
}

// A participant's page moves the focus and scrolls to each new ask. Here, only the one in use may.
function restrain(frame) {
  const { prototype } = frame.contentWindow.HTMLElement;
  for (const name of ["focus", "scrollIntoView"]) {
    const usual = prototype[name];
    prototype[name] = function (options) {
      if (document.activeElement === frame) usual.call(this, options);
    };
  }
}

for (const frame of document.querySelectorAll(".own-seat iframe")) {
  restrain(frame);
  frame.addEventListener("load", () => restrain(frame));
}
