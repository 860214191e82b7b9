// Marks people as paid in place, so that the sheet stays where it was scrolled to.

import { patch } from "../console/patch.js";

const main = document.querySelector("main");
let last = Promise.resolve();

async function send(body) {
  const response = await fetch(location.pathname, { method: "POST", body });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.getElementById("sheet")) throw new Error("The answer is not the sheet.");
  // A warning stays until the page is reloaded, even if the next press goes well.
  const warnings = [...page.querySelectorAll("main > [role=alert]")];
  for (const warning of warnings) warning.remove();
  patch(document.getElementById("desk"), page.getElementById("desk"));
  patch(document.getElementById("sheet"), page.getElementById("sheet"));
  patch(document.getElementById("everyone"), page.getElementById("everyone"));
  warn(warnings);
}

function warn(banners) {
  main.prepend(...banners);
  banners[0]?.scrollIntoView();
}

function warnOfLoss() {
  const banner = Object.assign(document.createElement("div"), { className: "banner", role: "alert" });
  banner.textContent = "That may not have been recorded. Reload this page to see.";
  warn([banner]);
}

main.addEventListener("submit", (event) => {
  event.preventDefault();
  const body = new FormData(event.target, event.submitter);
  event.submitter.disabled = true;
  // One at a time, so that an older answer never overwrites a newer one.
  last = last.then(() => send(body)).catch(warnOfLoss);
});
