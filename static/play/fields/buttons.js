import { h, newId } from "../dom.js";
import { say } from "../wording.js";
import { radios } from "./choice.js";
import { fixed, submitButton } from "./parts.js";

export function proceed({ prompt }, { nested }) {
  return fixed(true, nested ? h("p", {}, prompt) : h("div"), [submitButton(prompt)]);
}

/** Both answers look alike, so that neither is suggested. */
export function boolean({ prompt, yes = say("Yes"), no = say("No") }, context) {
  const { answer, nested, checklist } = context;
  const options = [
    [true, yes],
    [false, no],
  ];
  if (nested) return radios(prompt, options, checklist ? "div.segments" : undefined);
  const id = newId();
  const button = ([value, label]) =>
    h(
      "button.button.large",
      { type: "button", "aria-describedby": id, onclick: () => answer(value) },
      label,
    );
  return fixed(null, h("p.prompt", { id }, prompt), options.map(button));
}
