import { h, newId, redraw, write } from "../../play/dom.js";
import { isSendKey } from "../../play/fields/parts.js";
import { recall, remember } from "../../play/memory.js";
import { say } from "../../play/wording.js";

/** The player's notes. As for a model, one edit goes with each answer, so the rest wait here. */
export class Notebook {
  #waiting;
  #entries = [];
  #editing;
  #list = h("ul.notes");
  #label = h("label.hint", { for: newId() });
  #box = h("textarea", { id: this.#label.htmlFor, rows: 2, oninput: () => this.#keep() });
  #problem = h("p.error", { role: "alert" });
  #most;
  #key;

  constructor(field, { part, generation }) {
    this.#key = `notes ${part} ${generation}`;
    const { waiting = [], draft = "", editing = 0 } = recall(this.#key) ?? {};
    [this.#waiting, this.#box.value, this.#editing] = [waiting, draft, editing];
    this.#most = field.fields.text.max_length;
    this.#box.addEventListener("keydown", (event) => {
      if (isSendKey(event)) this.#save(event);
    });
    const save = h("button.button.small", {}, say("Save note"));
    const form = h("form.field", { onsubmit: (event) => this.#save(event) }, [
      this.#label,
      this.#box,
      this.#problem,
      save,
    ]);
    const heading = h("h2.eyebrow", { id: newId() }, say("Your notebook"));
    this.node = h("section.notebook", { "aria-labelledby": heading.id }, heading, this.#list, form);
  }

  get nextEdit() {
    return this.#waiting[0];
  }

  show(entries) {
    this.#entries = entries;
    this.#draw();
  }

  /** The server has dealt with this edit. */
  settle(edit) {
    this.#waiting = this.#waiting.filter((each) => each !== edit);
    this.#keep();
  }

  #save(event) {
    event.preventDefault();
    const text = this.#box.value.trim();
    const used = [...text].length;
    if (!used) return write(this.#problem, say("Write something first."));
    if (used > this.#most)
      return write(this.#problem, say("{used} of {most} characters", { used, most: this.#most }));
    const entry = this.#editing;
    this.#box.value = "";
    this.#editing = 0;
    this.#queue({ edit: entry ? "replace" : "add", entry, text });
  }

  #queue(edit) {
    this.#waiting.push(edit);
    this.#keep();
    this.#draw();
    this.#box.focus({ preventScroll: true });
  }

  #edit(entry, text) {
    this.#editing = entry;
    this.#box.value = text;
    this.#box.focus();
    this.#draw();
  }

  #keep() {
    write(this.#problem, "");
    remember(this.#key, { waiting: this.#waiting, draft: this.#box.value, editing: this.#editing });
  }

  #draw() {
    write(
      this.#label,
      this.#editing
        ? say("Edit note {n}", { n: this.#editing })
        : say("A new note, which only you see in the game"),
    );
    const kept = this.#entries.filter(([n]) => !this.#waiting.some(({ entry }) => entry === n));
    const unsaved = this.#waiting.filter(({ text }) => text);
    const button = (text, name, onclick) =>
      h("button.button.quiet.small", { type: "button", "aria-label": name, onclick }, text);
    const stored = ([entry, text]) =>
      h("li", {}, h("p.words", {}, h("strong", {}, `${entry} `), text), [
        button(say("Edit"), say("Edit note {n}", { n: entry }), () => this.#edit(entry, text)),
        button(say("Delete"), say("Delete note {n}", { n: entry }), () =>
          this.#queue({ edit: "delete", entry, text: "" }),
        ),
      ]);
    const pending = ({ text }) =>
      h("li.pending", {}, h("p.words", {}, text), h("span.hint", {}, say("Saving at a pause…")));
    redraw(this.#list, [kept, unsaved], () => [...kept.map(stored), ...unsaved.map(pending)]);
  }
}
