import { Clock, TICK_MS } from "../countdown.js";
import { h, marks, redraw, write } from "../dom.js";
import { words } from "../words.js";

const MOST_SEATS = 48;

export class Lobby {
  clock = new Clock(words.longestWait);
  #seats = h("div");
  #count = h("p", { role: "status" });
  node = h(
    "section.card.centred.lobby",
    { tabindex: -1, "aria-label": words.lobby() },
    this.#seats,
    h("h2", {}, words.lobby()),
    this.#count,
    this.clock.node,
    h("p.hint", {}, words.lobbyHelp()),
  );

  constructor() {
    setInterval(() => this.clock.draw(), TICK_MS);
  }

  update({ present, needed, seconds, seconds_left: left }) {
    const seats = () => needed <= MOST_SEATS && marks("div.seats", present, needed);
    redraw(this.#seats, [present, needed], seats);
    write(this.#count, words.present(present, needed));
    this.clock.total = seconds;
    this.clock.set(left);
    this.clock.draw();
  }
}
