// A random key, by which the server tells this browser from another. It is no cookie, so that it
// also works in a recruiter's frame.

import { inLabSeat } from "./address.js";

const NAME = "torbel browser";

function fresh() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function kept() {
  try {
    if (!localStorage.getItem(NAME)) localStorage.setItem(NAME, fresh());
    return localStorage.getItem(NAME);
  } catch {
    // Storage is blocked. The tab's own history still outlives a reload.
    if (!history.state?.browser) history.replaceState({ browser: fresh() }, "");
    return history.state.browser;
  }
}

/** Empty at a lab's seat, whose own link admits only one browser. */
export const browserKey = inLabSeat ? "" : kept();
