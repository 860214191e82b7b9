import { h, newId } from "../dom.js";
import { inOrder } from "../frames.js";
import { image } from "../messages/files.js";
import { say } from "../wording.js";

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
    scale.dataset.steps = steps;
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
