import { h, newId } from "../dom.js";
import { inOrder } from "../frames.js";
import { image } from "../messages/files.js";
import { say } from "../wording.js";

// A longer scale does not fit side by side, and stays a list.
const MOST_WORDED_STEPS = 7;
const MOST_LETTERS = 40;

export function choice({ prompt, options, pictures, steps }) {
  const drawn = new Map(inOrder(pictures ?? {}).map(([key, picture]) => [key, image(picture)]));
  const labelled = inOrder(options).map(([key, label]) => [key, drawn.get(key) ?? label]);
  const widget = radios(
    prompt,
    labelled,
    pictures ? "div.options.pictured" : steps && "div.options.scale",
  );
  if (steps) {
    const scale = widget.node.lastChild;
    scale.style.setProperty("--steps", steps);
    const letters = labelled.slice(0, steps).reduce((sum, [, label]) => sum + label.length, 0);
    scale.classList.toggle("level", steps <= MOST_WORDED_STEPS || letters <= MOST_LETTERS);
    [...scale.children].slice(steps).forEach((beside) => beside.classList.add("beside"));
  }
  return widget;
}

/** One of `options`, which are [value, label] pairs. None is chosen at first. */
export function radios(prompt, options, layout = "div.options") {
  const name = newId();
  const inputs = options.map(() => h("input", { type: "radio", name }));
  const labels = options.map(([, label], index) => h("label.option", {}, inputs[index], label));
  const read = () => options.find((_, index) => inputs[index].checked)?.[0] ?? null;
  return {
    node: h("fieldset", {}, h("legend.prompt", {}, prompt), h(layout, {}, labels)),
    read,
    write: (draft) =>
      options.forEach(([value], index) => (inputs[index].checked = value === draft)),
    missing: () => read() === null && say("Choose one of the options."),
    blame(message) {
      (inputs.find((input) => input.checked) ?? inputs[0]).focus();
      return message;
    },
  };
}
