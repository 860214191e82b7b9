// When the answer to a board's ask goes: once its window has played, and never sooner.

import { Clock, Countdown } from "../../play/countdown.js";
import { isWatching } from "./presence.js";

// The server rounds a lock to a tenth of a second, and refuses what comes early.
const LOCK_MARGIN_SECONDS = 0.06;
const RETRY_MS = 250;
// A first goal that was picked but not confirmed is sent this long before the time is up.
const LAST_SECONDS = 2;

const defaultsOf = (field) =>
  field.kind === "form"
    ? Object.fromEntries(Object.entries(field.fields).map(([key, part]) => [key, defaultsOf(part)]))
    : (field.default ?? "");

/** One ask's timing and answer. */
export class Turn {
  open = true;
  /** `{pick, edit}`, once sent. */
  sent = null;
  stored = false;
  confirmed = false;
  limit = new Clock();
  #lock = new Countdown();
  #notBefore = 0;

  update(ask) {
    this.ask = ask;
    this.#lock.set(ask.locked_for && ask.locked_for + LOCK_MARGIN_SECONDS);
    this.limit.total = ask.seconds;
    this.limit.set(ask.seconds_left);
  }

  pause(paused) {
    this.#lock.pause(paused);
    this.limit.pause(paused);
  }

  /** A trial's first ask has nothing to play, and waits for the person to start. */
  get first() {
    return this.ask.facts.frames.length === 1;
  }

  get secondsLeft() {
    return this.#lock.left;
  }

  /** The ticks of the window that have played. */
  get tick() {
    const { frames, seconds, tick_seconds: each } = this.ask.facts;
    const played = this.open ? Math.floor((seconds - this.#lock.left) / each) : Infinity;
    return Math.max(0, Math.min(played, frames.length - 1));
  }

  /** The answer, if now is the time to send it. With nothing picked, its goal is "none". */
  take(pick, edit, talk) {
    const held = this.#lock.paused || this.#lock.left || performance.now() < this.#notBefore;
    if (!this.open || this.sent || held) return undefined;
    const closing = this.limit.left !== null && this.limit.left < LAST_SECONDS;
    const ready = this.first && !this.confirmed ? closing : true;
    if (!ready || !(pick || isWatching())) return undefined;
    const { field, facts } = this.ask;
    const watched = field.kind === "continue";
    this.sent = watched ? { pick: null } : { pick, edit };
    if (watched) return true;
    const say = talk?.take(facts.step + facts.frames.length - 1);
    return { ...defaultsOf(field), ...pick, ...(edit && { note: edit }), ...(say && { say }) };
  }

  retry() {
    this.sent = null;
    this.#notBefore = performance.now() + RETRY_MS;
  }
}
