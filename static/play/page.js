import { alertTo, announce } from "./alerts.js";
import { Asks } from "./asks.js";
import { leaveDialog, rulesDialog } from "./dialogs.js";
import { fill, h, present, redraw, write } from "./dom.js";
import { History } from "./history.js";
import { drawMessages } from "./messages/index.js";
import { partName, progress, steps } from "./place.js";
import { earnings } from "./screens/exit.js";
import { Inbox } from "./screens/inbox.js";
import { Lobby } from "./screens/lobby.js";
import { awayBanner, pausedBanner, reconnecting } from "./screens/notices.js";
import { Wait } from "./screens/wait.js";
import { SCREENS } from "./widgets.js";
import { say } from "./wording.js";

export const LEAVABLE = ["instructions", "quiz", "lobby", "play", "survey"];
// After this long, a person may have looked elsewhere.
const LONG_WAIT_MS = 8000;

/** Whether the person is in a society, where instructions, quizzes and surveys can also come. */
const isSeated = ({ stage, you }) => stage === "play" || (Boolean(you) && LEAVABLE.includes(stage));

/** The pins by where they are drawn: two places above the play, the waiting screen, or the side. */
function splitPins(pins) {
  const split = { disclosure: [], rosters: [], waiting: [], others: [] };
  for (const message of pins) {
    const { pin = "", kind } = message;
    if (pin.startsWith("disclosure")) split.disclosure.push(message);
    else if (kind === "roster") split.rosters.push(message);
    else split[pin === "waiting" && kind === "note" ? "waiting" : "others"].push(message);
  }
  return split;
}

function setAccent(colour) {
  const { style } = document.documentElement;
  style.setProperty("--accent", colour);
  style.setProperty("--accent-deep", `color-mix(in srgb, ${colour} 70%, black)`);
  style.setProperty("--accent-soft", `color-mix(in srgb, ${colour} 10%, white)`);
}

/** The whole page. It merges the server's view frames, and lays out the parts for each stage. */
export class Page {
  view = { asks: [], pins: [], place: {} };
  history = new History();
  // Never the game's name, which would frame the choice in a way that no model sees.
  #title = h("h1", {}, document.title);
  #mark = h("span.mark");
  #you = h("span.badge.you", { hidden: true });
  #link = h("div.link-state", { role: "status" });
  #where = h("div.where");
  #disclosure = h("section.disclosure", {
    "aria-label": say("Who is playing"),
    "aria-live": "polite",
  });
  #rosters = h("div.stack.rosters");
  #inbox = new Inbox(() => this.#refocus());
  #banners = h("div.stack", { role: "alert" });
  #pins = h("section.card.stack.pins", { "aria-label": say("At a glance") });
  #side = h("div.stack.side", {}, this.#pins, this.history.full);
  #waiting = new Wait("waiting");
  #lobby = new Lobby(() => this.leave.open());
  #exit = h("section.card.stack.exit", { tabindex: -1, "aria-label": say("Earnings") });
  #screens = [this.#waiting.node, this.#lobby.node, this.#exit];
  #rules = rulesDialog();
  #down = false;
  #idleSince = null;
  #toldDuringTalk = 0;
  #back;
  #main;

  constructor(root, { answer, draft, back, quote, withdraw }) {
    this.asks = new Asks({ answer, draft, onClose: () => this.#draw() });
    this.gameScreens = [...SCREENS.values()].map((Screen) => new Screen(answer));
    this.#back = back;
    this.leave = leaveDialog(quote, withdraw);
    const news = [this.#banners, this.asks.notice, this.history.recent, this.history.talk];
    const games = this.gameScreens.map(({ node }) => node);
    this.#main = h(
      "main.layout.stack",
      {},
      [this.#inbox.node, this.#where, this.#disclosure, this.#rosters],
      h("div.stack", {}, news, this.asks.node, games, this.#screens),
      this.#side,
    );
    const bar = h("div", {}, this.#mark, this.#title, this.#you, this.#rules.opener);
    const footer = h("footer.footer", {}, this.leave.opener);
    const dialogs = [this.#rules.node, this.leave.node];
    fill(root, h("header.topbar", {}, bar), this.#link, this.#main, footer, dialogs);
    this.#draw();
  }

  connection(down) {
    if (this.#down && !down) announce(say("Connected again."));
    if (this.#down && !down) this.asks.sendDrafts();
    this.#down = down;
    redraw(this.#link, down && !this.view.exit, (shown) => shown && reconnecting());
  }

  update({ history, ...changes }) {
    const before = this.view;
    const view = (this.view = { ...before, ...changes });
    this.#retireNews(before);
    if (history) this.history.add(history);
    if (changes.logo) this.#mark.replaceWith(h("img.logo", { src: changes.logo, alt: "" }));
    if (changes.accent) setAccent(changes.accent);

    // Times count from the frame that brought them, so an unchanged key must not set them again.
    for (const wait of [this.#lobby, this.#waiting]) wait.clock.pause(view.paused);
    if (changes.lobby) this.#lobby.update(changes.lobby);
    if ("waiting" in changes) this.#waiting.time(changes.waiting);
    const cards = view.asks.filter((ask) => !SCREENS.has(ask.widget));
    const opened = changes.asks && this.asks.update({ ...view, asks: cards });
    for (const screen of this.gameScreens) screen.update(view);
    // Before seating nobody is timed, and the server takes answers during a pause.
    this.asks.pause(Boolean(view.paused) && isSeated(view));
    this.asks.follow(view.pins, { writing: view.writing, entries: this.history.entries });
    this.#draw();

    if (opened) this.asks.introduce(opened);
    if (this.#waitEnded(before)) alertTo(say("The wait is over"));
    if (changes.messages) this.#inbox.update(changes.messages);
    if (changes.place?.part > before.place.part) announce(partName(view.place, view.parts));
    this.leave.refresh();
    this.#drawRules();
  }

  get #gameScreen() {
    return this.gameScreens.find((screen) => screen.shown);
  }

  /** News lasts until an ask closes, or through a whole talk of live asks. */
  #retireNews(before) {
    const { asks } = this.view;
    const closed = (ask) => !ask.live && !asks.some(({ id }) => id === ask.id);
    if (before.asks.some(({ live }) => live)) this.#toldDuringTalk = this.history.entries.length;
    if (before.asks.some(closed)) this.history.markSeen();
    else if (this.#toldDuringTalk && asks.some(({ live }) => !live)) {
      this.history.markSeen(this.#toldDuringTalk);
    }
  }

  #waitEnded(before) {
    const { stage, asks, paused, exit } = this.view;
    const idle = !exit && (paused || asks.length === 0);
    const long = this.#idleSince !== null && performance.now() - this.#idleSince > LONG_WAIT_MS;
    this.#idleSince = idle ? (this.#idleSince ?? performance.now()) : null;
    return (before.stage === "lobby" && stage !== "lobby") || (long && !idle);
  }

  #draw() {
    const { stage, place, parts, you, pins, paused, away, lobby, exit } = this.view;
    const playing = stage === "play";
    const seated = isSeated(this.view);
    this.#main.dataset.stage = stage ?? "";
    this.#main.classList.toggle("playing", playing);
    this.#you.hidden = !(seated && you);
    redraw(this.#you, you, () => [h("span.unseen", {}, say("You are ")), you]);
    // A game's own screen counts its own steps.
    const where = playing
      ? { ...place, ...(this.#gameScreen && { round: 0 }) }
      : { part: place.part };
    const inPart = playing || (seated && parts > 1);
    if (inPart) redraw(this.#where, where, () => progress({ ...where, parts: parts ?? 1 }));
    else redraw(this.#where, seated ? "play" : stage, steps);
    redraw(this.#banners, [paused, away, seated, exit], () => [
      paused && !exit && pausedBanner(seated && (() => this.leave.open())),
      away && seated && awayBanner(this.#back),
    ]);
    const { disclosure, rosters, waiting, others } = splitPins(seated ? pins : []);
    redraw(this.#disclosure, disclosure, drawMessages);
    redraw(this.#rosters, playing ? rosters : [], drawMessages);
    redraw(this.#pins, others, drawMessages);
    this.#side.hidden = !playing;
    this.history.draw(place, playing);
    if (exit) this.history.recent.hidden = true;
    this.leave.update(LEAVABLE.includes(stage));

    write(
      this.#waiting.heading,
      playing ? say("Waiting for the other players") : say("One moment, please"),
    );
    write(
      this.#waiting.help,
      playing
        ? (waiting[0]?.text ?? say("The game goes on by itself. Please keep this page open."))
        : "",
    );
    redraw(this.#exit, exit, () => exit && earnings(exit));
    const busy = !this.asks.empty || this.#gameScreen;
    const idle = !busy && (lobby ? this.#lobby : this.#waiting).node;
    this.#show(exit ? this.#exit : idle);
  }

  #drawRules() {
    const { stage, instructions, asks } = this.view;
    const timed = asks.some((ask) => ask.seconds !== null);
    const behind = this.#inbox.unread
      ? say("Message from the researcher")
      : timed
        ? say("Your turn")
        : "";
    this.#rules.update(["quiz", "lobby", "play"].includes(stage) ? instructions : "", behind);
  }

  /** Show one of the screens that stand in for an ask, and catch a focus that has been dropped. */
  #show(screen) {
    const appeared = screen && screen.hidden;
    const focus = document.activeElement;
    const dropped = focus === document.body || this.#screens.some((each) => each.contains(focus));
    for (const other of this.#screens) other.hidden = other !== screen;
    if (appeared && (dropped || screen === this.#exit)) present(screen);
  }

  #refocus() {
    this.#drawRules();
    const shown = this.#screens.find((screen) => !screen.hidden);
    present(shown ?? this.#gameScreen?.node ?? this.asks.node.firstChild);
  }
}
