// Several of the options, all of them in order, and a date.

import { h, newId, write } from "../dom.js";
import { inOrder } from "../frames.js";
import { say } from "../wording.js";
import { blaming } from "./parts.js";

function boxes(prompt, hint, options, extra = () => null) {
  const labelled = inOrder(options);
  const inputs = labelled.map(() => h("input", { type: "checkbox" }));
  const labels = labelled.map(([, label], at) =>
    h("label.option", {}, inputs[at], label, extra(at)),
  );
  const legend = h("legend.prompt", {}, prompt);
  const node = h("fieldset", {}, legend, h("p.hint", {}, hint), h("div.options", {}, labels));
  function blame(message) {
    inputs[0].focus();
    return message;
  }
  return { node, inputs, blame, keys: labelled.map(([key]) => key) };
}

export function several({ prompt, options, least: low = 0, most: high }) {
  const count = say("Choose from {low} to {high} options.", { low, high });
  const any = low === 0 && high === inOrder(options).length;
  const { inputs, keys, ...widget } = boxes(
    prompt,
    any ? say("Choose all that apply.") : count,
    options,
  );
  const read = () => keys.filter((_, at) => inputs[at].checked);
  return {
    ...widget,
    read,
    write: (draft) => keys.forEach((key, at) => (inputs[at].checked = draft?.includes(key))),
    missing: () => (read().length < low || read().length > high) && count,
  };
}

/** Ticked one after another, which needs no dragging and suggests no order to start from. */
export function ranking({ prompt, options }) {
  const places = inOrder(options).map(() => h("span.badge.rank", { hidden: true }));
  const hint = say("Tick them in order, starting with the first. Untick one to change it.");
  const { inputs, keys, ...widget } = boxes(prompt, hint, options, (at) => places[at]);
  widget.node.lastChild.classList.add("ranked");
  let order = [];
  function show(ranked) {
    order = ranked;
    keys.forEach((key, at) => {
      inputs[at].checked = order.includes(key);
      places[at].hidden = !inputs[at].checked;
      write(places[at], String(order.indexOf(key) + 1));
    });
  }
  inputs.forEach((input, at) =>
    input.addEventListener("input", () => {
      const others = order.filter((key) => key !== keys[at]);
      show(input.checked ? [...others, keys[at]] : others);
    }),
  );
  return {
    ...widget,
    read: () => order,
    write: (draft) => show((draft ?? []).filter((key) => keys.includes(key))),
    missing: () => order.length < keys.length && say("Put all the options in order."),
  };
}

export function date({ prompt }) {
  const box = h("input", { id: newId(), type: "date" });
  return {
    node: h("div.field", {}, h("label.prompt", { for: box.id }, prompt), box),
    read: () => box.value,
    write: (draft) => (box.value = draft ?? ""),
    missing: () => !box.value && say("Enter a date."),
    blame: blaming(box),
  };
}
