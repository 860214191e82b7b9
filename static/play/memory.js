// What should outlive a refresh, such as a draft. It is kept for this tab only, so that the next
// person at a shared computer finds nothing. Where storage is blocked, the page works without it.

import { ownPath } from "./address.js";

const named = (key) => `${ownPath} ${key}`;

export function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(named(key)));
  } catch {
    return null;
  }
}

export function forgetAll() {
  try {
    const own = Object.keys(sessionStorage).filter((key) => key.startsWith(named("")));
    for (const key of own) sessionStorage.removeItem(key);
  } catch {
    // Blocked, so nothing was kept.
  }
}

/** Remembering `null` forgets. */
export function remember(key, value) {
  try {
    if (value === null) sessionStorage.removeItem(named(key));
    else sessionStorage.setItem(named(key), JSON.stringify(value));
  } catch {
    // Blocked or full: only a refresh would lose the value.
  }
}
