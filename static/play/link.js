import { ownPath } from "./address.js";
import { browserKey } from "./browser.js";
import { parseFrame } from "./frames.js";

const PING_MS = 5000;
const SILENCE_MS = 12000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 2000;
// The close codes after which this browser does not have the page. Only one of them may pass.
const BARRED = {
  4403: "refused",
  4404: "unknown",
  4409: "secondSeat",
  4410: "replaced",
  4423: "waiting",
};
const ASK_AGAIN_MS = 1000;
const TOO_MUCH = 4429;
const CUT_OFF_MS = 4000;
// The server rejects a frame of this length. On a much longer one, it would hang up every time.
const LONGEST_FRAME = 80000;

/** The socket to the server. It reconnects by itself, and repeats whatever is not yet settled. */
export class Link {
  #page;
  #socket = null;
  #unsettled = new Map();
  #unsent = [];
  #failures = 0;
  #heardOnce = false;
  #barred = null;
  #ping;
  #watchdog;

  /** `page` has `since()`, `onFrame(frame)`, `onState("up" | "down")` and `onBarred(reason)`. */
  constructor(page) {
    this.#page = page;
    // A device that slept may hold a dead socket and a stopped countdown: a new view mends both.
    document.addEventListener("visibilitychange", () => document.hidden || this.#connect());
    document.addEventListener("resume", () => this.#connect());
    addEventListener("online", () => this.#connect());
    this.#connect();
  }

  /** Send now if possible, and again after each reconnect, until `settle(key)`. */
  send(key, frame) {
    this.#unsettled.set(key, frame);
    this.#transmit(frame);
  }

  /** For a frame that gets no reply: send it as soon as there is a socket. */
  sendOnce(frame) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#transmit(frame);
    else this.#unsent.push(frame);
  }

  settle(key) {
    this.#unsettled.delete(key);
  }

  #transmit(frame) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#socket.send(JSON.stringify(frame).slice(0, LONGEST_FRAME));
  }

  #connect() {
    if (this.#barred && this.#barred !== "waiting") return;
    this.#hangUp();
    const origin = location.origin.replace(/^http/, "ws");
    // Loading the page shows that a person is there. Reconnecting by itself does not.
    const again = this.#heardOnce ? "&again=1" : "";
    const query = `since=${this.#page.since()}&browser=${browserKey}${again}`;
    const socket = new WebSocket(`${origin}${ownPath}socket?${query}`);
    this.#socket = socket;
    this.#watch();
    socket.onopen = () => {
      this.#unsent.splice(0).forEach((frame) => this.#transmit(frame));
      this.#unsettled.forEach((frame) => this.#transmit(frame));
      this.#pingLater();
    };
    socket.onmessage = ({ data }) => this.#hear(parseFrame(data));
    socket.onclose = ({ code }) => (code in BARRED ? this.#bar(BARRED[code]) : this.#retry(code));
  }

  #hear(frame) {
    this.#failures = 0;
    this.#heardOnce = true;
    this.#barred = null;
    this.#watch();
    this.#page.onState("up");
    if (frame.type === "pong") this.#pingLater();
    else if (frame.type === "ping") this.#transmit({ type: "pong" });
    else this.#page.onFrame(frame);
  }

  // Each pong sets the next timer: browsers slow a repeating timer in a hidden tab to one a minute.
  #pingLater() {
    clearTimeout(this.#ping);
    this.#ping = setTimeout(() => this.#transmit({ type: "ping" }), PING_MS);
  }

  #watch() {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#retry(), SILENCE_MS);
  }

  #retry(code) {
    this.#hangUp();
    this.#page.onState("down");
    const usual = Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
    const longest = code === TOO_MUCH ? CUT_OFF_MS : usual;
    // Jitter keeps a whole session from returning at the same instant after a restart.
    this.#watchdog = setTimeout(() => this.#connect(), longest * (1 - Math.random() / 2));
  }

  #bar(reason) {
    this.#unsettled.clear();
    this.#hangUp();
    if (reason !== this.#barred) this.#page.onBarred(reason);
    this.#barred = reason;
    if (reason === "waiting") this.#watchdog = setTimeout(() => this.#connect(), ASK_AGAIN_MS);
  }

  #hangUp() {
    clearTimeout(this.#ping);
    clearTimeout(this.#watchdog);
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#socket = null;
  }
}
