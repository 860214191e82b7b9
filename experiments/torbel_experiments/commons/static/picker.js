import { h, newId } from "../../play/dom.js";
import { inOrder } from "../../play/frames.js";
import { say } from "../../play/wording.js";

const DETAILS = { eat: ["hue", "stage", "neighbours"], zap: ["player"] };
const KEYS = { e: "eat", c: "clean", z: "zap", w: "wait", Escape: "carry_on" };
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const within = (n, { low, high }) => Math.min(Math.max(n, low), high);

/** The controls for the next goal. `pick` holds the keys of the form that the person has set. */
export class Picker {
  pick = null;
  #fields;
  #buttons = [];
  #selects = {};
  #station = "";
  #changed;

  constructor(fields, changed) {
    this.#fields = fields;
    this.#changed = changed;
    const kinds = fields.goal.options;
    const detailed = (kind) => DETAILS[kind]?.every((key) => key in fields);
    const plain = ["eat", "clean", "wait", "carry_on"].filter((k) => k in kinds && !detailed(k));
    const row = (kind) =>
      h("div.goal-row", {}, [
        this.#button(kinds[kind], { goal: kind }),
        ...DETAILS[kind].map((key) => this.#select(kind, key)),
      ]);
    const buttons = plain.map((goal) => this.#button(kinds[goal], { goal }));
    this.node = h("div.goals", { role: "group", "aria-label": fields.goal.prompt }, [
      ...Object.keys(DETAILS).filter(detailed).map(row),
      h("div.goal-row.plain", {}, buttons),
      fields.pair && this.#pairs(kinds.craft),
    ]);
  }

  choose(pick) {
    const details = pick && (DETAILS[pick.goal] ?? []).filter((key) => key in this.#selects);
    this.pick = pick && { ...pick, ...Object.fromEntries(details.map((key) => this.#read(key))) };
    this.#station = "";
    for (const [button, { goal, pair }] of this.#buttons) {
      button.setAttribute("aria-pressed", goal === pick?.goal && pair === pick?.pair);
    }
    this.#changed();
  }

  /** A pick from before a reload. */
  restore(pick) {
    for (const [key, select] of Object.entries(this.#selects)) {
      if (pick && key in pick) select.value = pick[key];
    }
    this.choose(pick);
  }

  get destination() {
    return this.pick?.goal === "go" ? [this.pick.row, this.pick.column] : null;
  }

  goTo([row, column]) {
    const fields = this.#fields;
    this.choose({
      goal: "go",
      row: within(row, fields.row),
      column: within(column, fields.column),
    });
  }

  /** Whether the key meant something. `here` is the person's own cell. */
  press(key, here) {
    const goal = KEYS[key] ?? KEYS[key.toLowerCase()];
    if (ARROWS[key]) this.goTo((this.destination ?? here).map((n, axis) => n + ARROWS[key][axis]));
    else if (goal in this.#fields.goal.options) this.choose({ goal });
    else if (!this.#fields.pair || !/^[0-3]$/.test(key)) return false;
    else if (this.#station) this.choose({ goal: "craft", pair: `${this.#station}-${key}` });
    else this.#station = key;
    return true;
  }

  describe() {
    const { goal, row, column, ...details } = this.pick;
    if (goal === "go") return say("Go to row {row}, column {column}", { row, column });
    const named = ([key, value]) =>
      this.#fields[key].options?.[value] ?? say("{n}+ nearby", { n: value });
    return [this.#fields.goal.options[goal], ...Object.entries(details).map(named)].join(" · ");
  }

  #read(key) {
    const { value } = this.#selects[key];
    return [key, this.#fields[key].options ? value : Number(value)];
  }

  #button(label, pick) {
    const attributes = {
      type: "button",
      "aria-pressed": "false",
      onclick: () => this.choose(pick),
    };
    const button = h("button.button", attributes, label);
    this.#buttons.push([button, pick]);
    return button;
  }

  #select(goal, key) {
    const { prompt, options, high } = this.#fields[key];
    const counts = () => Array.from({ length: high + 1 }, (_, n) => [n, say("{n}+ nearby", { n })]);
    const listed = options ? inOrder(options) : counts();
    return (this.#selects[key] = h(
      "select",
      { "aria-label": prompt, onchange: () => this.choose({ goal }) },
      listed.map(([value, label]) => h("option", { value }, label)),
    ));
  }

  #pairs(title) {
    const heading = h("p.hint", { id: newId() }, title);
    const buttons = inOrder(this.#fields.pair.options).map(([pair, label]) =>
      this.#button(label, { goal: "craft", pair }),
    );
    const grid = h("div.recipes", { role: "group", "aria-labelledby": heading.id }, buttons);
    return h("div", {}, heading, grid);
  }
}
