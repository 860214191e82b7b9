import { h, write } from "./dom.js";
import { recall, remember } from "./memory.js";
import { appendMessages } from "./messages/index.js";
import { placeKey, placeName } from "./place.js";
import { say } from "./wording.js";

const MOST_RECENT = 6;
const LATEST_ROUNDS = 3;

/** Of the entries from `start` on. A round that a substitute played is headed as such. */
function messagesOf(entries, start) {
  const round = (entry) => entry?.substituted && placeKey(entry.place);
  return entries.slice(start).flatMap((entry, index) => {
    const opens = round(entry) && round(entry) !== round(entries[start + index - 1]);
    return opens
      ? [
          { kind: "note", text: say("You were away, so a substitute chose for you here.") },
          entry.message,
        ]
      : [entry.message];
  });
}

/** All that a seat has been told: in full by round, as recent news, and as this round's talk. */
export class History {
  entries = [];
  #seen = recall("seen");
  #rounds = h("ol.history", { "aria-label": say("History"), hidden: true });
  #more = h("button.button.small", { type: "button", hidden: true, onclick: () => this.#unfold() });
  #unfolded = false;
  #nothing = h("p.hint", {}, say("What happens in each round will be listed here."));
  #news = new Feed({ "aria-live": "polite" });
  #lines = new Feed({ role: "log", tabindex: 0, "aria-label": say("Conversation") });

  full = h("section.card", {}, [
    h("h2.eyebrow", {}, say("History")),
    this.#nothing,
    this.#rounds,
    this.#more,
  ]);
  recent = h("section.recent", {}, h("h2.eyebrow", {}, say("What just happened")), this.#news.node);
  talk = h("section.card.talk-card", {}, this.#lines.node);

  constructor() {
    this.#lines.node.classList.add("talk");
  }

  add({ from, entries }) {
    const kept = this.entries.slice(0, from);
    const restart = kept.length < this.entries.length;
    if (restart) {
      this.entries = [];
      this.#rounds.replaceChildren();
    }
    for (const entry of restart ? [...kept, ...entries] : entries) this.#append(entry);
    this.#rounds.hidden = this.entries.length === 0;
    this.#nothing.hidden = !this.#rounds.hidden;
    this.#fold();
  }

  /** What has been told so far, or its first `count` entries, is no longer news. */
  markSeen(count = this.entries.length) {
    this.#seen = Math.max(count, this.#seen ?? 0);
    remember("seen", this.#seen);
  }

  draw(place, playing) {
    const here = (entry) => placeKey(entry.place) === placeKey(place);
    const spoken = (entry) => playing && entry.message.kind === "said" && here(entry);
    // The talk with an assistant has a card of its own.
    const news = this.#unseen()
      .filter((entry) => !spoken(entry) && !entry.message.assistant)
      .slice(-MOST_RECENT);
    const lines = this.entries.filter((entry) => spoken(entry) && !entry.message.assistant);
    this.recent.hidden = news.length === 0;
    this.talk.hidden = lines.length === 0;
    this.#news.show(news);
    this.#lines.show(lines);
  }

  #unfold() {
    this.#unfolded = !this.#unfolded;
    this.#fold();
  }

  #fold() {
    const earlier = [...this.#rounds.children].slice(LATEST_ROUNDS);
    for (const round of earlier) round.hidden = !this.#unfolded;
    this.#more.hidden = earlier.length === 0;
    write(
      this.#more,
      this.#unfolded
        ? say("Show only the latest rounds")
        : say("Show earlier rounds ({n})", { n: earlier.length }),
    );
  }

  // A new tab does not know when the last answer was, so it shows the latest round.
  #unseen() {
    if (this.#seen !== null) return this.entries.slice(this.#seen);
    const latest = this.entries.at(-1);
    return this.entries.filter((entry) => placeKey(entry.place) === placeKey(latest.place));
  }

  #append(entry) {
    const last = this.entries.at(-1);
    if (!last || placeKey(last.place) !== placeKey(entry.place)) {
      this.#rounds.prepend(h("li", {}, h("h3", {}, placeName(entry.place)), h("div.stack")));
    }
    appendMessages(this.#rounds.firstChild.lastChild, messagesOf([last, entry], 1));
    this.entries.push(entry);
  }
}

/** A live region that adds only what is new, so that a screen reader says each entry once. */
class Feed {
  #shown = [];

  constructor(attributes) {
    this.node = h("div.stack", attributes);
  }

  show(entries) {
    const { node } = this;
    const following = node.scrollHeight - node.scrollTop - node.clientHeight < 40;
    if (this.#shown.some((entry, index) => entry !== entries[index])) {
      this.#shown = [];
      node.replaceChildren();
    }
    appendMessages(node, messagesOf(entries, this.#shown.length));
    this.#shown = entries;
    if (following) node.scrollTop = node.scrollHeight;
  }
}
