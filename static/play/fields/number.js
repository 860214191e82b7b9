// Integers and amounts. Nothing is filled in at first, since a starting value would anchor people.

import { h, newId, write } from "../dom.js";
import { readNumber, rounded, tidy, typeable } from "../numbers.js";
import { say } from "../wording.js";
import { radios } from "./choice.js";
import { blaming, fixed, submitButton } from "./parts.js";

const SLIDER_STOPS = 100;
const THUMB_PX = 24;
const LONGEST_SCALE = 11;

export function number(field, { nested, survey }) {
  const range = new Range(field);
  if (!range.span) return onlyValue(field);
  if (field.ends) return withEnds(field, range);
  if (survey && range.short) return scale(field, range);

  const hint = h("p.hint", { id: newId() }, range.description);
  const box = h("input", {
    id: newId(),
    type: "text",
    // The number pads of phones have no minus sign.
    inputmode: range.low >= 0 && (range.whole ? "numeric" : "decimal"),
    autocomplete: "off",
    "aria-describedby": hint.id,
  });
  const choose = (share) => {
    box.value = typeable(range.at(share));
    box.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const bar = slider(field, range, choose);
  const picks = range.short && !nested ? quickPicks(range, choose) : null;
  const effects = field.preview?.length ? preview(field.preview) : null;
  const refresh = () => {
    const value = range.read(box.value);
    for (const part of [bar, picks, effects]) part?.show(value);
  };
  box.addEventListener("input", refresh);
  refresh();

  return {
    node: h(
      "div.field",
      {},
      h("div", {}, h("label.prompt", { for: box.id }, field.prompt), hint),
      h("div.entry", {}, box, bar.node, picks?.node),
      effects?.node,
    ),
    read: () => box.value,
    write(draft) {
      box.value = draft ?? "";
      refresh();
    },
    missing: () => !box.value.trim() && say("Enter a number."),
    blame: blaming(box),
  };
}

class Range {
  constructor(field) {
    this.field = field;
    this.whole = field.kind === "integer";
    this.places = this.whole ? 0 : 2;
    this.low = Number(field.low);
    this.high = Number(field.high);
    this.span = this.high - this.low;
    this.short = this.whole && this.span < LONGEST_SCALE;
    const ends = { low: tidy(field.low), high: tidy(field.high) };
    this.description = this.whole
      ? say("A whole number from {low} to {high}", ends)
      : say("Any amount from {low} to {high}", ends);
  }

  /** The text for a share of the way up. The top is the server's own, exact at any size. */
  at(share) {
    if (share === 1) return String(this.field.high);
    return String(rounded(this.low + share * this.span, this.places));
  }

  /** Null unless the text is a valid answer. */
  read(text) {
    const value = readNumber(text);
    const valid = value >= this.low && value <= this.high && value === rounded(value, this.places);
    return valid ? value : null;
  }
}

function onlyValue({ prompt, low }) {
  const node = h(
    "div",
    {},
    h("p.prompt", {}, prompt),
    h("p.hint", {}, say("The only possible answer is {value}.", { value: tidy(low) })),
  );
  return fixed(String(low), node, [
    submitButton(say("Continue with {value}", { value: tidy(low) })),
  ]);
}

/** A slider alone, between two labels. */
function withEnds(field, range) {
  let value = null;
  const shown = h("p.hint.slid");
  const bar = slider(field, range, (share) => {
    show(range.at(share));
    shown.dispatchEvent(new Event("input", { bubbles: true }));
  });
  function show(text) {
    value = range.read(text ?? "");
    bar.show(value);
    shown.classList.toggle("set", value !== null);
    write(shown, value === null ? say("Click or tap the line to choose.") : tidy(value));
  }
  const ends = h(
    "div.ends",
    {},
    field.ends.map((end) => h("span", {}, end)),
  );
  return {
    node: h("div.field", {}, h("p.prompt", {}, field.prompt), bar.node, ends, shown),
    read: () => (value === null ? "" : String(value)),
    write: show,
    missing: () => value === null && say("Click or tap the line to choose."),
    blame: blaming(bar.node),
  };
}

function scale({ prompt }, { low, span }) {
  const points = Array.from({ length: span + 1 }, (_, step) => low + step);
  const options = points.map((point) => [String(point), tidy(point)]);
  return radios(prompt, options, "div.segments");
}

function slider(field, range, choose) {
  const stops = Math.min(SLIDER_STOPS, Math.round(range.span * 10 ** range.places));
  // A click may fire no input: at the bottom, where the unseen thumb rests, and on some iPhones
  // anywhere else. So the place of the click counts, and not that of the thumb.
  function place({ clientX }) {
    const { left, width } = node.getBoundingClientRect();
    const share = (clientX - left - THUMB_PX / 2) / (width - THUMB_PX);
    choose(Math.round(Math.min(1, Math.max(0, share)) * stops) / stops);
  }
  const node = h("input.slider", {
    type: "range",
    max: stops,
    "aria-label": say("Slider: {prompt}", { prompt: field.prompt }),
    oninput: () => choose(node.value / stops),
    onclick: (event) => node.matches(".unset") && place(event),
  });
  function show(value) {
    const share = value === null ? 0 : (value - range.low) / range.span;
    node.value = Math.round(share * stops);
    node.classList.toggle("unset", value === null);
    node.style.setProperty("--filled", share);
    node.setAttribute("aria-valuetext", value === null ? say("Nothing chosen") : tidy(value));
  }
  return { node, show };
}

/** A button for every value. With only some, those would be chosen more often. */
function quickPicks({ low, span }, choose) {
  const buttons = Array.from({ length: span + 1 }, (_, step) => {
    const onclick = () => choose(step / span);
    return [low + step, h("button.button", { type: "button", onclick }, tidy(low + step))];
  });
  const group = { role: "group", "aria-label": say("Quick picks") };
  return {
    node: h(
      "div.picks",
      group,
      buttons.map(([, button]) => button),
    ),
    show: (value) =>
      buttons.forEach(([pick, button]) => button.setAttribute("aria-pressed", pick === value)),
  };
}

function preview(effects) {
  const results = effects.map(() => h("dd"));
  const lines = effects.map(({ label }, index) =>
    h("div", { "aria-atomic": "true" }, h("dt", {}, label), results[index]),
  );
  function show(value) {
    effects.forEach(({ base, per_unit: perUnit, least = -Infinity }, index) => {
      const result = Math.max(least, rounded(Number(base) + Number(perUnit) * value, 2));
      write(results[index], value === null ? "–" : tidy(result));
    });
  }
  return { node: h("dl.preview", { "aria-live": "polite" }, lines), show };
}
