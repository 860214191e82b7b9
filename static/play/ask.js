import { announce } from "./alerts.js";
import { Clock, Countdown } from "./countdown.js";
import { fill, h, newId, redraw, write } from "./dom.js";
import { drawField } from "./fields/index.js";
import { submitButton } from "./fields/parts.js";
import { recall, remember } from "./memory.js";
import { drawMessages } from "./messages/index.js";
import { WIDGETS } from "./widgets/index.js";
import { words } from "./words.js";

const URGENT_SECONDS = 10;
const DOUBLE_CLICK_MS = 500;

/** One ask's card. It outlives view updates, and so do the focus and the typing within it. */
export class AskCard {
  clock = new Clock();
  /** What this page has sent for the present id, as `{value, stored}`, or null. */
  sent = null;
  #lock = new Countdown();
  #shown = h("div.stack");
  #field = h("div");
  #error = h("p.error", { role: "alert" });
  #actions = h("div.actions");
  #status = h("p.hint", { role: "status" });
  #born = performance.now();
  #queued = null;
  #draft;
  #answer;
  #widget;

  constructor(key, heading, answer) {
    this.#draft = `draft ${key}`;
    this.#answer = answer;
    const title = h("h2.eyebrow", { id: newId() }, heading);
    const header = h("header", {}, title, this.clock.node);
    const events = { onsubmit: (event) => this.#submit(event), oninput: () => this.#edited() };
    const form = h("form", events, this.#field, this.#error, this.#actions, this.#status);
    const region = { tabindex: -1, "aria-labelledby": title.id };
    this.node = h("section.card.ask", region, header, this.#shown, form);
    this.node.addEventListener("click", (event) => this.#ignoreSecondClick(event), true);
  }

  update(ask) {
    const renewed = ask.id !== this.ask?.id;
    this.ask = ask;
    this.node.dataset.ask = ask.id;
    this.node.dataset.name = ask.name;
    this.clock.total = ask.seconds;
    this.clock.set(ask.seconds_left);
    this.#lock.set(ask.locked_for);
    const custom = WIDGETS.get(ask.widget);
    redraw(this.#shown, custom ? [] : ask.show, drawMessages);
    redraw(this.#field, custom ? ask.widget : ask.field, () => this.#build(custom));
    if (renewed) {
      const queued = this.#queued;
      this.sent = this.#queued = null;
      queued?.();
    }
  }

  follow(pins) {
    this.#widget.follow?.(this.ask, pins);
  }

  pause(paused) {
    this.clock.pause(paused);
    this.#lock.pause(paused);
  }

  tick() {
    const { left, total, node } = this.clock;
    const urgent = left !== null && left <= Math.min(URGENT_SECONDS, total / 3);
    if (urgent && left > 1 && !this.sent && !node.matches(".urgent")) {
      announce(words.secondsLeft(Math.ceil(left)));
    }
    node.classList.toggle("urgent", urgent);
    this.clock.draw();

    const locked = Math.ceil(this.#lock.left);
    const sending = this.sent && (this.sent.stored ? words.saved() : words.sending());
    write(this.#status, locked ? words.locked(locked) : (sending ?? ""));
    // Not `disabled`, which would take the focus away.
    const blocked = Boolean(locked || (this.sent && !this.ask.live));
    for (const button of this.#actions.children) button.setAttribute("aria-disabled", blocked);
  }

  stored() {
    if (this.sent) this.sent.stored = true;
  }

  refused(message) {
    if (this.ask.live && this.sent) {
      // The line was cleared when it was sent. Put it back, before anything typed since.
      const [line, since] = [this.sent.value, this.#widget.read()];
      this.#widget.write(typeof line === "string" && since ? `${line} ${since}` : line);
      this.#edited();
    }
    this.sent = this.#queued = null;
    this.#complain(message);
  }

  remove() {
    remember(this.#draft, null);
    this.node.remove();
  }

  #build(custom) {
    const context = { live: this.ask.live, send: (value) => this.#send(value), draw: drawField };
    this.#widget = custom ? custom(this.ask, context) : drawField(this.ask.field, context);
    this.#widget.write(recall(this.#draft));
    fill(this.#actions, this.#widget.actions ?? submitButton(words.confirm()));
    return this.#widget.node;
  }

  #edited() {
    write(this.#error, "");
    remember(this.#draft, this.#widget.read());
  }

  #submit(event) {
    event?.preventDefault();
    if (this.#held(() => this.#submit())) return;
    const missing = this.#widget.missing?.();
    if (missing) return this.#complain(missing);
    this.#send(this.#widget.read());
    if (this.ask.live) {
      this.#widget.write(null);
      this.#edited();
    }
  }

  #send(value) {
    if (this.#held(() => this.#send(value))) return;
    write(this.#error, "");
    this.sent = { value, stored: false };
    this.#answer(this.ask.id, value);
    this.tick();
  }

  /** Whether nothing may be sent now. A live ask will `retry` once it has its next id. */
  #held(retry) {
    if (this.sent && this.ask.live) this.#queued = retry;
    return Boolean(this.sent || this.#lock.left);
  }

  #complain(message) {
    this.#error.textContent = this.#widget.blame?.(message) ?? message;
    this.#error.scrollIntoView({ block: "nearest" });
  }

  // The next ask can appear between the two clicks of a double click.
  #ignoreSecondClick(event) {
    if (event.detail < 2 || performance.now() - this.#born > DOUBLE_CLICK_MS) return;
    event.preventDefault();
    event.stopPropagation();
  }
}
