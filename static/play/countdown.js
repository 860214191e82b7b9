import { h, write } from "./dom.js";
import { say } from "./wording.js";

export const TICK_MS = 200;

/** Seconds that the server gave, counted down on the monotonic clock, never the device's date. */
export class Countdown {
  #seconds = null;
  #since = 0;
  paused = false;

  set(seconds) {
    this.#seconds = seconds ?? null;
    this.#since = performance.now();
  }

  pause(paused) {
    this.set(this.left);
    this.paused = paused;
  }

  /** Null when there is no limit. */
  get left() {
    if (this.#seconds === null || this.paused) return this.#seconds;
    return Math.max(0, this.#seconds - (performance.now() - this.#since) / 1000);
  }
}

/** A countdown's dial and figures. Call `draw` on every tick. */
export class Clock extends Countdown {
  node = h("p.clock", { role: "timer" });
  total = null;

  constructor(wording = (time) => say("{time} left", { time }), atZero = say("Time is up")) {
    super();
    this.wording = wording;
    this.atZero = atZero;
  }

  /** How much of the time is left, from 1 down to 0. */
  get share() {
    return this.total ? this.left / this.total : 1;
  }

  draw() {
    const left = this.left;
    this.node.hidden = left === null;
    if (left === null) return;
    const whole = Math.ceil(left);
    const time = `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
    const running = whole ? this.wording(time) : this.atZero;
    write(this.node, this.paused ? say("{time}, paused", { time }) : running);
    this.node.style.setProperty("--left", this.share);
  }
}
