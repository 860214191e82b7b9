// Pieces that several fields use.

import { h } from "../dom.js";

export const submitButton = (label) => h("button.button.primary.large", { type: "submit" }, label);

/** A widget with nothing to enter. */
export const fixed = (value, node, actions) => ({ node, actions, read: () => value, write() {} });

/** A `blame` that marks a control until it is edited, and moves focus to it. */
export function blaming(control) {
  control.addEventListener("input", () => control.removeAttribute("aria-invalid"));
  return (message) => {
    control.setAttribute("aria-invalid", "true");
    control.focus();
    return message;
  };
}
