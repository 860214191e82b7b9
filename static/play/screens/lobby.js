import { marks, redraw, write } from "../dom.js";
import { say } from "../wording.js";
import { wayOut } from "./notices.js";
import { Wait } from "./wait.js";

const MOST_SEATS = 48;

export class Lobby extends Wait {
  constructor(leave) {
    super("lobby");
    this.node.append(wayOut(leave));
    write(this.help, say("Keep this page open. A soft chime sounds when the wait is over."));
  }

  /** The counts are null where they would give a treatment away. */
  update({ present, needed, held, waits_for: awaited, ...timer }) {
    // In a lab, more may be here than the next society needs.
    const counted = needed != null && !held;
    const here = Math.min(present, needed);
    redraw(this.picture, counted && [here, needed], () =>
      counted && needed <= MOST_SEATS ? marks("div.seats", here, needed) : marks("div.pulse", 0, 3),
    );
    const headings = { time: say("Waiting for the start"), seat: say("Finding you a seat") };
    const usual = headings[awaited] ?? say("Waiting for the group to fill");
    write(this.heading, held ? say("Waiting for the researcher to start") : usual);
    write(
      this.status,
      counted ? say("{present} of {needed} people are here", { present: here, needed }) : "",
    );
    this.time(held ? null : timer);
  }
}
