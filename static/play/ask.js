import { announce } from "./alerts.js";
import { Clock, Countdown } from "./countdown.js";
import { fill, h, newId, redraw, write } from "./dom.js";
import { drawField } from "./fields/index.js";
import { submitButton } from "./fields/parts.js";
import { recall, remember } from "./memory.js";
import { drawMessages } from "./messages/index.js";
import { loadWidget, WIDGETS } from "./widgets.js";
import { say } from "./wording.js";

const URGENT_SECONDS = 10;
const DOUBLE_CLICK_MS = 500;
// The pause between a person's lines in a chat is too short to mention.
const UNNOTICED_SECONDS = 1;
// The server rounds a lock to a tenth of a second, and refuses what comes early.
const LOCK_MARGIN_MS = 100;

/** One ask's card. It outlives view updates, and so do the focus and the typing within it. */
export class AskCard {
  clock = new Clock();
  /** What this page has sent for the present id, as `{value, stored}`, or null. */
  sent = null;
  /** Lines of a live ask that wait for its next id, or for its lock to end. */
  outbox = [];
  #lock = new Countdown();
  #shown = h("div.stack", { id: newId() });
  #field = h("div");
  #error = h("p.error", { role: "alert" });
  #actions = h("div.actions");
  #status = h("p.hint", { role: "status" });
  #born = performance.now();
  #controls = h("fieldset", {}, this.#field, this.#error, this.#actions);
  #lockedAt = -Infinity;
  #drawnAt = 0;
  #followed = [[], { entries: [] }];
  #focus = null;
  #form;
  #draft;
  #answer;
  #keep;
  #unkept = false;
  #widget;

  constructor(key, heading, answer, keep) {
    this.#keep = keep;
    this.#draft = `draft ${key}`;
    this.#answer = answer;
    const title = h("h2.eyebrow", { id: newId() }, heading);
    const header = h("header", {}, title, this.clock.node);
    const events = { onsubmit: (event) => this.#submit(event), oninput: () => this.#edited() };
    this.#form = h("form", events, this.#controls, this.#status);
    const region = { tabindex: -1, "aria-labelledby": title.id };
    this.node = h("section.card.ask", region, header, this.#shown, this.#form);
    this.node.addEventListener("click", (event) => this.#ignoreSecondClick(event), true);
  }

  update(ask) {
    const renewed = ask.id !== this.ask?.id;
    this.ask = ask;
    this.node.dataset.ask = ask.id;
    this.node.dataset.name = ask.name;
    // The explanation of a wrong try is then read out when the new card takes the focus.
    if (ask.name === "quiz") this.node.setAttribute("aria-describedby", this.#shown.id);
    this.node.classList.toggle("talking", Boolean(ask.live || ask.widget));
    this.node.classList.toggle("continuous", Boolean(ask.continuous));
    this.clock.total = ask.seconds;
    this.clock.set(ask.seconds_left);
    this.#lock.set(ask.locked_for);
    if (ask.locked_for) this.#lockedAt = performance.now();
    if (renewed) this.sent = null;
    if (renewed && ask.continuous && !ask.module) this.#born = performance.now();
    if (ask.module && !WIDGETS.has(ask.widget)) loadWidget(ask).then(() => this.#draw(true));
    else this.#draw(renewed);
  }

  follow(pins, view) {
    this.#followed = [pins, view];
    if (this.#widget) this.#draw(false);
  }

  #draw(renewed) {
    const { show, widget, field } = this.ask;
    if (renewed) this.#drawnAt = performance.now();
    const custom = WIDGETS.get(widget);
    try {
      redraw(this.#field, custom ? widget : field, () => this.#build(custom));
      redraw(this.#shown, this.#widget.drawsShow ? [] : show, drawMessages);
      this.#widget.follow?.(this.ask, ...this.#followed);
    } catch (error) {
      if (!custom) throw error;
      // A game's broken widget must not cost a person their decision.
      console.error(error);
      WIDGETS.set(widget, undefined);
      this.#form.before(this.#shown);
      this.#draw(false);
    }
  }

  pause(paused) {
    this.clock.pause(paused);
    this.#lock.pause(paused);
    if (paused === this.#controls.disabled) return;
    if (paused) this.#focus = this.node.contains(document.activeElement) && document.activeElement;
    this.#controls.disabled = paused;
    if (paused) return;
    write(this.#error, "");
    if (this.#focus && document.activeElement === document.body) this.#focus.focus();
  }

  tick() {
    const { left, total, node } = this.clock;
    const urgent = left !== null && left <= Math.min(URGENT_SECONDS, total / 3);
    if (urgent && left > 1 && !this.sent && !node.matches(".urgent")) {
      announce(say("{n} seconds left.", { n: Math.ceil(left) }));
    }
    node.classList.toggle("urgent", urgent);
    this.clock.draw();
    this.#flush();
    if (this.#unkept) this.sendDraft();

    const locked = this.#locked;
    const sending = this.outbox.length > 0 || (this.sent && !this.sent.stored);
    const progress = sending ? say("Sending…") : this.sent ? say("Your answer is saved.") : "";
    write(this.#status, locked ? say("You can answer in {n} s.", { n: locked }) : progress);
    // Not `disabled`, which would take the focus away.
    for (const button of this.#actions.children) button.ariaDisabled = this.#held || null;
  }

  /** The server keeps what a survey has so far, in case its time runs out. */
  sendDraft() {
    this.#unkept = false;
    if (this.ask.name === "survey" && this.#widget && !this.sent)
      this.#keep(this.ask.id, this.#widget.read());
  }

  stored() {
    if (this.sent) this.sent.stored = true;
  }

  refused(message, code) {
    if (this.ask.live && this.sent) this.#putBack([this.sent.value, ...this.outbox.splice(0)]);
    this.sent = null;
    // A pause is no fault of what was typed.
    if (code === "paused") write(this.#error, message);
    else this.#complain(message);
  }

  remove() {
    remember(this.#draft, null);
    this.node.remove();
  }

  #build(custom) {
    const { live, continuous, name } = this.ask;
    const card = this;
    const context = {
      answer: (value, { reaction } = {}) => this.#send(value, reaction),
      complain: (message) => this.#complain(message),
      clock: {
        get left() {
          return card.clock.left;
        },
        get shown() {
          return (performance.now() - card.#drawnAt) / 1000;
        },
      },
      draw: (field, own = context) => drawField(field, own),
      show: this.#shown,
      h,
      live: live && !continuous,
      survey: name === "survey",
    };
    const built = custom ? custom(this.ask, context) : drawField(this.ask.field, context);
    const actions = built.read ? [submitButton(say("Confirm"))] : [];
    this.#widget = { read: () => null, write() {}, ...built };
    this.#widget.write(recall(this.#draft));
    fill(this.#actions, built.actions ?? actions);
    return built.node;
  }

  #edited() {
    write(this.#error, "");
    remember(this.#draft, this.#widget.read());
    this.#unkept = true;
  }

  #submit(event) {
    event.preventDefault();
    if (this.#held || !this.#widget) return;
    const missing = this.#widget.missing?.();
    if (missing) return this.#complain(missing);
    this.#send(this.#widget.read());
    if (this.ask.live) {
      this.#widget.write(null);
      this.#edited();
    }
  }

  #send(value, reaction) {
    if (this.#held) return;
    write(this.#error, "");
    if (this.#queues) this.outbox.push(value);
    else this.#transmit(value, reaction);
    this.tick();
  }

  #flush() {
    if (this.#lock.left) this.#lockedAt = performance.now();
    const free = performance.now() - this.#lockedAt > LOCK_MARGIN_MS && !this.#controls.disabled;
    if (free && !this.sent && this.outbox.length) this.#transmit(this.outbox.shift());
  }

  #transmit(value, reaction) {
    this.sent = { value, stored: false };
    this.#answer(this.ask.id, this.#widget.finish?.(value, this.ask) ?? value, reaction);
  }

  /** Lines are cleared when they are entered. Refused ones go back, before anything typed since. */
  #putBack(lines) {
    const since = this.#widget.read();
    const text = (line) => (typeof line === "string" ? line : line?.message);
    const joined = [...lines, since].map(text).filter(Boolean).join(" ");
    const [first] = lines;
    if (typeof first === "string") this.#widget.write(joined);
    else this.#widget.write(text(first) === undefined ? first : { ...first, message: joined });
    this.#edited();
  }

  /** The whole seconds until the person may answer. */
  get #locked() {
    const { live, locked_for: seconds } = this.ask;
    return live && seconds <= UNNOTICED_SECONDS ? 0 : Math.ceil(this.#lock.left);
  }

  get #held() {
    return Boolean(this.#controls.disabled || this.#locked || (this.sent && !this.#queues));
  }

  /** A line of talk can wait its turn. In continuous play, the next ask may be about another thing. */
  get #queues() {
    return this.ask.live && !this.ask.continuous;
  }

  #complain(message) {
    this.#error.textContent = this.#widget.blame?.(message) ?? message;
    if (message) this.#error.scrollIntoView({ block: "nearest" });
  }

  // The next ask can appear between the two clicks of a double click.
  #ignoreSecondClick(event) {
    if (event.detail < 2 || performance.now() - this.#born > DOUBLE_CLICK_MS) return;
    event.preventDefault();
    event.stopPropagation();
  }
}
