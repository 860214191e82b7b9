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

/** Safari ends a composition, as of Chinese, before the Enter that confirms it, whose code is 229. */
export const isSendKey = ({ key, shiftKey, isComposing, keyCode }) =>
  key === "Enter" && !shiftKey && !isComposing && keyCode !== 229;
