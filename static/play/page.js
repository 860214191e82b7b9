import { announce, chime, flagTab } from "./alerts.js";
import { Asks } from "./asks.js";
import { leaveDialog, rulesDialog } from "./dialogs.js";
import { fill, h, present, redraw, write } from "./dom.js";
import { History } from "./history.js";
import { drawMessages } from "./messages/index.js";
import { progress, steps } from "./place.js";
import { earnings } from "./screens/exit.js";
import { Lobby } from "./screens/lobby.js";
import { awayBanner, pausedBanner, reconnecting, waiting } from "./screens/notices.js";
import { words } from "./words.js";

export const LEAVABLE = ["instructions", "quiz", "lobby", "play"];

/** The whole page. It merges the server's view frames, and lays out the parts for each stage. */
export class Page {
  view = { asks: [], pins: [], place: {} };
  history = new History();
  #study = document.title;
  #title = h("h1", {}, this.#study);
  #you = h("span.badge.you", { hidden: true });
  #link = h("div.link-state", { role: "status" });
  #where = h("div.where");
  #banners = h("div.stack", { role: "alert" });
  #pins = h("section.card.stack.pins", { "aria-label": words.pins() });
  #side = h("div.stack.side", {}, this.#pins, this.history.full);
  #waiting = h("section.card.centred.waiting", { tabindex: -1 });
  #exit = h("section.card.stack.exit", { tabindex: -1, "aria-label": words.earnings() });
  #lobby = new Lobby();
  #rules = rulesDialog();
  #down = false;
  #leave;
  #back;
  #main;

  constructor(root, { answer, back, withdraw }) {
    this.asks = new Asks({ answer, onClose: () => this.#draw() });
    this.#back = back;
    this.#leave = leaveDialog(withdraw);
    const news = [this.#banners, this.asks.notice, this.history.recent, this.history.talk];
    const screens = [this.asks.node, this.#waiting, this.#lobby.node, this.#exit];
    this.#main = h(
      "main.layout.stack",
      {},
      this.#where,
      h("div.stack", {}, news, screens),
      this.#side,
    );
    const bar = h("div", {}, h("span.mark"), this.#title, this.#you, this.#rules.opener);
    const footer = h("footer.footer", {}, this.#leave.opener);
    const dialogs = [this.#rules.node, this.#leave.node];
    fill(root, h("header.topbar", {}, bar), this.#link, this.#main, footer, dialogs);
    this.#draw();
  }

  connection(down) {
    if (this.#down && !down) announce(words.reconnected());
    this.#down = down;
    redraw(this.#link, down && !this.view.exit, (shown) => shown && reconnecting());
  }

  update({ history, ...changes }) {
    const before = this.view;
    const view = (this.view = { ...before, ...changes });
    const closed = (ask) => !ask.live && !view.asks.some(({ id }) => id === ask.id);
    if (before.asks.some(closed)) this.history.markSeen();
    if (history) this.history.add(history);

    // Times count from the frame that brought them, so an unchanged key must not set them again.
    this.asks.pause(view.paused);
    this.#lobby.clock.pause(view.paused);
    if (changes.lobby) this.#lobby.update(changes.lobby);
    const opened = changes.asks && this.asks.update(view);
    this.asks.follow(view.pins);
    this.#draw();

    if (opened) this.asks.introduce(opened);
    if (before.stage === "lobby" && view.stage !== "lobby") {
      chime();
      flagTab(words.waitOver());
    }
  }

  #draw() {
    const { stage, place, title, you, instructions, pins, paused, away, lobby, exit } = this.view;
    const playing = stage === "play";
    const seated = playing && you;
    this.#main.dataset.stage = stage ?? "";
    this.#main.classList.toggle("playing", playing);
    write(this.#title, (playing && title) || this.#study);
    this.#you.hidden = !seated;
    redraw(this.#you, you, () => [h("span.unseen", {}, words.youAre()), you]);
    redraw(this.#where, playing ? place : stage, playing ? progress : steps);
    redraw(this.#banners, [paused, away, stage], () =>
      exit ? [] : [paused && pausedBanner(), away && playing && awayBanner(this.#back)],
    );
    this.#side.hidden = !playing;
    redraw(this.#pins, pins, drawMessages);
    this.history.draw(place, playing);
    if (exit) this.history.recent.hidden = true;
    this.#rules.update(
      ["quiz", "lobby", "play"].includes(stage) ? instructions : "",
      !this.asks.empty,
    );
    this.#leave.update(LEAVABLE.includes(stage));

    redraw(this.#waiting, playing, waiting);
    redraw(this.#exit, exit, () => exit && earnings(exit));
    const idle = this.asks.empty && (lobby ? this.#lobby.node : this.#waiting);
    this.#show(exit ? this.#exit : idle);
  }

  /** Show one of the screens that stand in for an ask, and catch a focus that has been dropped. */
  #show(screen) {
    const appeared = screen && screen.hidden;
    const screens = [this.#waiting, this.#lobby.node, this.#exit];
    const focus = document.activeElement;
    const dropped = focus === document.body || screens.some((other) => other.contains(focus));
    for (const other of screens) other.hidden = other !== screen;
    if (appeared && (dropped || screen === this.#exit)) present(screen);
  }
}
