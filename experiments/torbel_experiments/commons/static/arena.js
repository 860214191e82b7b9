// The screen of a game in windows. Unlike an ask's card it stays from one ask to the next, and so
// do the focus, the next goal and a half-written note or message.

import { announce } from "../../play/alerts.js";
import { h, newId, present, redraw, write } from "../../play/dom.js";
import { recall, remember } from "../../play/memory.js";
import { drawMessages } from "../../play/messages/index.js";
import { tidy } from "../../play/numbers.js";
import { say } from "../../play/wording.js";
import { Board } from "../../play/board/draw.js";
import { scenesOf } from "./scenes.js";
import { legend } from "./legend.js";
import { Notebook } from "./notebook.js";
import { Picker } from "./picker.js";
import { inDoubt, isTyping } from "./presence.js";
import { Talk } from "./talk.js";
import { Turn } from "./turn.js";

const BEAT_MS = 40;
const [NEXT, NOW] = ["#1d5fd1", "#0a4642"];

const isForArena = (ask) => ask.widget === "board";
const trialOf = ({ part, generation, play }) => [part, generation, play].join();

export class Arena {
  node = h("section.card.arena", { tabindex: -1, "aria-label": say("The board"), hidden: true });
  #answer;
  #turn = null;
  // Those that were answered, until the server says what became of the answer.
  #unsettled = new Map();
  #scenes = [];
  #scene = null;
  #board;
  #picker;
  #notebook;
  #talk;
  #beat;
  #clock = h("div");
  #figures = h("p.standing");
  #phase = h("p.phase");
  #now = h("dd");
  #next = h("dd", { "aria-live": "polite" });
  #notice = h("div.doubt", { role: "alert" });
  #start = h("button.button.primary", { type: "button" }, say("Start"));
  #legend = h("div");
  #evidence = h("div.stack");
  #inWords = h("div.stack");
  #problem = "";

  constructor(answer) {
    this.#answer = answer;
    this.#start.addEventListener("click", () => this.#confirm());
  }

  get shown() {
    return this.#turn !== null;
  }

  update({ asks, place, stage, paused }) {
    const ask = asks.find(isForArena);
    const last = this.#turn;
    if (ask && ask.id !== last?.ask.id) this.#open(ask);
    if (!this.#turn) return;
    // Times count from the frame that brought them.
    if (ask && ask !== this.#turn.ask) this.#turn.update(ask);
    this.#turn.open = Boolean(ask);
    this.#turn.pause(Boolean(paused));
    const { field, place: from } = this.#turn.ask;
    const between = field.kind === "form" && trialOf(from) === trialOf(place) && !asks.length;
    if (stage !== "play" || !(ask || between)) return this.close();
    this.node.hidden = false;
    this.#tick();
    if (!last) present(this.node);
  }

  close() {
    clearInterval(this.#beat);
    this.#turn = null;
    this.node.hidden = true;
  }

  /** Both return whether the ask was one of the board's. */
  stored(id) {
    const turn = this.#unsettled.get(id);
    if (turn) turn.stored = true;
    if (turn?.sent.edit) this.#notebook?.settle(turn.sent.edit);
    if (turn !== this.#turn) this.#retirePick(turn);
    return this.#unsettled.delete(id);
  }

  /** A goal or a note that came too late is kept for the next pause. */
  refused({ ask, code, message }) {
    const turn = this.#unsettled.get(ask);
    if (code === "invalid" && turn?.sent.edit) this.#notebook.settle(turn.sent.edit);
    if (turn && code !== "early" && code !== "paused") this.#problem = message;
    if (code !== "late" && code !== "answered") turn?.retry();
    return this.#unsettled.delete(ask);
  }

  /** A goal stays picked until its window begins. */
  #retirePick(turn) {
    if (turn?.stored && turn.sent.pick === this.#picker?.pick) this.#picker?.choose(null);
  }

  #open(ask) {
    if (this.#turn) this.#retirePick(this.#turn);
    else this.#build(ask);
    this.#turn = new Turn();
    this.#clock.replaceChildren(this.#turn.limit.node);
    this.#scenes = scenesOf(ask.facts);
    this.#board.glideMs = 1000 * ask.facts.tick_seconds;
    this.#notebook?.show(ask.facts.notebook);
    this.#talk?.show(ask);
    this.#picker?.node.toggleAttribute("inert", ask.field.kind !== "form");
    Object.assign(this.node.dataset, { ask: ask.id, name: ask.name });
    write(this.#now, ask.facts.goal);
    if (!this.#evidence.hasChildNodes()) this.#drawRecords(ask);
  }

  #build({ facts, place, field: { fields } }) {
    this.#board = new Board(facts.world);
    this.#board.node.setAttribute("aria-label", say("The board"));
    // A page that is loaded during a trial's last window has only to show it.
    const kept = `goal ${trialOf(place)}`;
    const picked = () => {
      remember(kept, this.#picker.pick);
      this.#drawGoals();
    };
    this.#picker = fields && new Picker(fields, picked);
    this.#picker?.restore(recall(kept));
    this.#notebook = fields && new Notebook(fields.note, place);
    const keys =
      facts.world === "cleanup"
        ? say(
            "Keys: arrows pick a cell, two digits craft, C cleans, E eats, W waits, Esc carries on.",
          )
        : say("Keys: arrows pick a cell, E eats, Z zaps, W waits, Esc carries on.");
    const help = h(
      "p.hint",
      { id: newId() },
      say("Click or tap a cell to go there."),
      " ",
      h("span.shortcuts", {}, keys),
    );
    const reach = { tabindex: 0, role: "application", "aria-label": say("The board") };
    const pitch = h("div.pitch", { ...reach, "aria-describedby": help.id }, this.#board.node);
    pitch.addEventListener("click", (event) => {
      const cell = this.#board.cellAt(event);
      if (cell) this.#picker?.goTo(cell);
    });
    this.#talk = facts.talk && new Talk(fields?.say, trialOf(place), () => pitch.focus());
    const line = (name, value) => h("div", {}, h("dt", {}, name), value);
    const goals = h("dl", {}, line(say("Now"), this.#now), line(say("Next"), this.#next));
    const play = h("div.play", {}, [
      h("header", {}, this.#figures, this.#phase, this.#clock),
      fields?.say && this.#talk.newest,
      h("div.ground", {}, pitch, this.#notice),
      h("div.plan", {}, goals, this.#start),
      this.#picker?.node,
      help,
    ]);
    const heading = h("h2.eyebrow", { id: newId() }, say("What you have observed"));
    const records = h("div.records", {}, [
      h("section", { "aria-labelledby": heading.id }, heading, this.#evidence),
      this.#notebook?.node,
    ]);
    const inWords = h("details", {}, h("summary", {}, say("The board in words")), this.#inWords);
    const guide = h("div.guide", {}, this.#legend, inWords);
    this.node.replaceChildren(play, ...(this.#talk ? [this.#talk.node] : []), guide, records);
    this.node.onkeydown = (event) => this.#press(event, pitch);
    this.#scene = null;
    redraw(this.#evidence, [], drawMessages);
    this.#beat = setInterval(() => this.#tick(), BEAT_MS);
  }

  #press(event, pitch) {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const playing = target === this.node || target.closest(".play");
    if (!playing || isTyping() || ctrlKey || metaKey || altKey || target.matches("select")) return;
    const starts = key === "Enter" && (target === pitch || target === this.node);
    if (starts && this.#turn.first) this.#confirm();
    else if (key.toLowerCase() === "t" && this.#talk?.focus()) event.preventDefault();
    else if (this.#picker?.press(key, this.#scene.players[0].cell)) event.preventDefault();
  }

  #confirm() {
    this.#turn.confirmed = true;
    this.node.querySelector(".pitch").focus({ preventScroll: true });
    this.node.querySelector(".play").scrollIntoView({ block: "nearest" });
    this.#tick();
  }

  #tick() {
    const turn = this.#turn;
    const value = turn.take(this.#picker?.pick, this.#notebook?.nextEdit, this.#talk);
    if (value !== undefined) {
      this.#problem = "";
      this.#unsettled.set(turn.ask.id, turn);
      this.#answer(turn.ask.id, value);
    }
    if (this.#scene !== this.#scenes[turn.tick]) this.#drawScene();
    const starting = turn.first && turn.open && !turn.sent;
    const left = Math.ceil(turn.secondsLeft);
    const running = left
      ? say("Next goals in {n} s", { n: left })
      : say("Waiting for everyone’s goals");
    write(this.#phase, starting ? say("Choose your first goal") : running);
    this.#start.hidden = !starting;
    this.#clock.hidden = !starting;
    turn.limit.draw();
    this.#phase.style.setProperty("--left", turn.secondsLeft / (turn.ask.facts.seconds || 1));
    const { field, facts } = turn.ask;
    const early = field.kind === "continue" && facts.step + turn.tick < facts.steps;
    const bare =
      early &&
      turn.tick === facts.frames.length - 1 &&
      say("No apples are left, so this trial has ended early.");
    const notice =
      bare ||
      (inDoubt()
        ? say("Are you still there? Touch the page or press a key to stay in the game.")
        : this.#problem);
    redraw(this.#notice, notice, () => notice && h("p.banner", {}, notice));
    this.#drawGoals();
  }

  #drawScene() {
    const { ask, tick } = this.#turn;
    const { world, step, steps } = ask.facts;
    const scene = (this.#scene = this.#scenes[tick]);
    const [me] = scene.players;
    this.#board.draw(scene);
    const figures = [
      say("Step {n} of {total}", { n: step + tick, total: steps }),
      say("Points: {n}", { n: tidy(scene.score) }),
      world === "cleanup" && say("Pair: {pair}", { pair: scene.pair.join(" → ") || "–" }),
      me.frozen && say("Frozen"),
    ];
    redraw(this.#figures, figures, () => figures.map((text) => text && h("span", {}, text)));
    const hue = scene.rows.flat().find((code) => /^[a-z]\d$/.test(code))?.[0];
    redraw(this.#legend, { world, name: me.name, hue: world === "cleanup" ? hue : "r" }, legend);
    if (tick < this.#scenes.length - 1) return;
    this.#drawRecords(ask);
    const [row, column] = me.cell;
    const standing = say("You are at row {row}, column {column}.", { row, column });
    announce(`${figures.filter(Boolean).join(". ")}. ${standing}`);
  }

  /** The messages are the records, the notebook, the rest in words, and any talk.
   * They tell how the window ends, so they wait until it has played. */
  #drawRecords({ show, facts }) {
    const rest = show.slice(facts.records + 1, show.length - (facts.talk?.messages ?? 0));
    const prose = rest.filter(({ kind }) => kind !== "grid");
    redraw(this.#evidence, show.slice(0, facts.records), drawMessages);
    redraw(this.#inWords, prose, drawMessages);
  }

  #drawGoals() {
    const { ask, sent, first } = this.#turn ?? {};
    if (!ask || !this.#picker) return;
    const picker = this.#picker;
    const picked = picker.pick && picker.describe();
    const late = picked && sent && sent.pick !== picker.pick;
    const none = first ? say("Nothing chosen") : say("No new goal");
    write(
      this.#next,
      late ? say("{goal} (from the next pause)", { goal: picked }) : (picked ?? none),
    );
    const marks = [
      [ask.facts.destination, NOW],
      [picker.destination, NEXT],
    ].filter(([cell]) => cell);
    if (String(marks) !== this.node.dataset.marks) this.#board.mark(marks);
    this.node.dataset.marks = marks;
  }
}
