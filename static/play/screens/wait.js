import { Clock, TICK_MS } from "../countdown.js";
import { h, marks, newId } from "../dom.js";
import { words } from "../words.js";
import { wayOut } from "./notices.js";

/** A wait for other people: how long it can last at most, and the paid way out. */
export class Wait {
  clock = new Clock(words.longestWait, words.anyMoment);
  picture = h("div", {}, marks("div.pulse", 0, 3));
  heading = h("h2", { id: newId() });
  status = h("p", { role: "status" });
  help = h("p.hint");
  #bar = h("div.elapsed", { hidden: true });

  constructor(kind, leave) {
    this.wayOut = wayOut(leave);
    this.node = h(
      `section.card.centred.${kind}`,
      { tabindex: -1, "aria-labelledby": this.heading.id },
      [this.picture, this.heading, this.status, this.#bar, this.clock.node, this.help, this.wayOut],
    );
    setInterval(() => this.#draw(), TICK_MS);
  }

  /** `timer` is null when no end is known. */
  time(timer) {
    this.clock.total = timer?.seconds;
    this.clock.set(timer?.seconds_left);
    this.#draw();
  }

  #draw() {
    this.clock.draw();
    this.#bar.hidden = this.clock.node.hidden;
    this.#bar.style.setProperty("--left", this.clock.share);
  }
}
