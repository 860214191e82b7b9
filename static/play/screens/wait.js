import { Clock, TICK_MS } from "../countdown.js";
import { h, marks, newId } from "../dom.js";
import { say } from "../wording.js";

/** A wait for other people, with how long it can last at most. */
export class Wait {
  clock = new Clock((time) => say("At most {time} more", { time }), say("Any moment now"));
  picture = h("div", {}, marks("div.pulse", 0, 3));
  heading = h("h2", { id: newId() });
  status = h("p", { role: "status" });
  help = h("p.hint");
  #bar = h("div.elapsed", { hidden: true });

  constructor(kind) {
    this.node = h(
      `section.card.centred.${kind}`,
      { tabindex: -1, "aria-labelledby": this.heading.id },
      [this.picture, this.heading, this.status, this.#bar, this.clock.node, this.help],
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
