import { announce, flagTab } from "./alerts.js";
import { AskCard } from "./ask.js";
import { TICK_MS } from "./countdown.js";
import { fill, h, present } from "./dom.js";
import { partName, placeKey } from "./place.js";
import { say } from "./wording.js";

// A live ask may be absent for a moment between one id and the next.
const LINGER_MS = 1000;
// The server's deadline and the page's countdown differ by the time that a frame takes.
const SLACK_SECONDS = 0.75;
const HEADINGS = {
  consent: say("Consent"),
  instructions: say("Instructions"),
  quiz: say("Quiz"),
  survey: say("Questions"),
  debrief: say("About this study"),
};

function heading(stage, { place, widget, facts }, parts) {
  if (widget === "assistant") {
    return facts.assistant === "assistant" ? say("Your assistant") : facts.assistant;
  }
  const name = HEADINGS[stage] ?? say("Your turn");
  return stage === "instructions" && parts > 1 ? `${name} · ${partName(place, parts)}` : name;
}

const keyOf = ({ live, name, place, facts, id }) =>
  live ? `${name} ${placeKey(place)} ${facts.assistant ?? ""}` : id;

/** The open asks, and what became of the last one. */
export class Asks {
  node = h("div.stack.asks");
  notice = h("div.stack", { role: "alert" });
  #cards = new Map();
  #lingering = new Map();
  #answer;
  #draft;
  #onClose;

  constructor({ answer, draft, onClose }) {
    this.#draft = draft;
    this.#answer = answer;
    this.#onClose = onClose;
    setInterval(() => this.#tick(), TICK_MS);
  }

  get empty() {
    return this.#cards.size === 0;
  }

  pause(paused) {
    this.#cards.forEach((card) => card.pause(paused));
  }

  follow(pins, view) {
    this.#cards.forEach((card) => card.follow(pins, view));
  }

  sendDrafts() {
    this.#cards.forEach((card) => card.sendDraft());
  }

  clear() {
    this.#cards.clear();
    this.#lingering.clear();
  }

  update({ asks, stage, parts }) {
    const open = new Map(asks.map((ask) => [keyOf(ask), ask]));
    for (const [key, card] of this.#cards) {
      if (open.has(key)) continue;
      const talks = card.ask.live && !card.ask.continuous && card.ask.widget !== "assistant";
      const returning = talks && card.sent?.value && !asks.length && stage === "play";
      if (returning) this.#lingering.set(key, performance.now());
      else this.#close(key);
    }
    let first = null;
    for (const [key, ask] of open) {
      this.#lingering.delete(key);
      if (!this.#cards.has(key)) {
        const opened = this.#open(key, heading(stage, ask, parts));
        // Advice comes before the decision, or on a phone it might never be seen.
        if (ask.widget === "assistant") this.node.prepend((first = opened).node);
        first ??= opened;
      }
      const card = this.#cards.get(key);
      card.update(ask);
      card.tick();
    }
    if (first) flagTab(say("Your turn"));
    return first;
  }

  /** Move focus to a new card, unless the person is busy with another. */
  introduce(card) {
    if (this.node.contains(document.activeElement)) announce(say("Your turn"));
    else present(card.node);
  }

  stored(id) {
    const card = this.#cardOf(id);
    card?.stored();
    if (!card?.ask.live) announce(say("Your answer is saved."));
  }

  refused({ ask, code, message }) {
    const card = this.#cardOf(ask);
    card?.refused(message, code);
    if (!card || code === "late" || code === "answered") this.#say(message);
  }

  #cardOf(id) {
    return [...this.#cards.values()].find((card) => card.ask.id === id);
  }

  #open(key, title) {
    const answer = (...given) => {
      this.#say("");
      this.#answer(...given);
    };
    const card = new AskCard(key, title, answer, this.#draft);
    this.#cards.set(key, card);
    this.node.append(card.node);
    return card;
  }

  #tick() {
    this.#cards.forEach((card) => card.tick());
    for (const [key, since] of this.#lingering) {
      if (performance.now() - since < LINGER_MS) continue;
      this.#close(key);
      this.#onClose();
    }
  }

  #close(key) {
    const card = this.#cards.get(key);
    const { left } = card.clock;
    // A chat or a page of results is meant to run out of time.
    const owed = !card.sent && !card.ask.live && card.ask.field.kind !== "continue";
    const late =
      card.ask.name === "survey"
        ? say("Time ran out on the questions. What you had filled in is kept.")
        : say("Time ran out on the last question, so it closed without your answer.");
    if (owed) this.#say(left !== null && left < SLACK_SECONDS ? late : "");
    if (card.outbox.some(Boolean))
      this.#say(say("Your last message was not sent. You had none left, or the talk had ended."));
    this.#lingering.delete(key);
    this.#cards.delete(key);
    card.remove();
  }

  #say(message) {
    fill(this.notice, message && h("p.banner", {}, message));
  }
}
