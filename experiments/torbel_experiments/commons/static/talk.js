import { announce } from "../../play/alerts.js";
import { h, newId, redraw, write } from "../../play/dom.js";
import { isSendKey } from "../../play/fields/parts.js";
import { recall, remember } from "../../play/memory.js";
import { drawMessages } from "../../play/messages/index.js";
import { say } from "../../play/wording.js";

// The server would refuse these, and the goal along with them.
const UNSTORABLE = /[\0\p{Surrogate}]/gu;
const quote = ({ speaker, words }) => `${speaker}: “${words}”`;

/** What has been said. As for a model, one line goes with each answer, so the rest wait here. */
export class Talk {
  /** For beside the board, on a screen too small for all of the talk. */
  newest = h("p.newest", { "aria-hidden": "true" });
  #waiting;
  #heard = null;
  #ended = false;
  #lines = h("div.stack");
  #pending = h("div.pending");
  #log = h("div.lines", { tabindex: 0, role: "group", "aria-label": say("Conversation") }, [
    h("div", {}, this.#lines, this.#pending),
  ]);
  #box = h("input", { id: newId(), type: "text", autocomplete: "off", enterkeyhint: "send" });
  #problem = h("p.error", { role: "alert" });
  #form;
  #field;
  #key;

  /** With no `field` it only shows what was said. `leave` gives the keys back to the board. */
  constructor(field, trial, leave) {
    [this.#field, this.#key] = [field, `talk ${trial}`];
    const { waiting = [], draft = "" } = recall(this.#key) ?? {};
    [this.#waiting, this.#box.value] = [waiting, draft];
    this.#box.addEventListener("input", () => this.#keep());
    this.#box.addEventListener("keydown", (event) => {
      if (isSendKey(event)) this.#send(event);
      else if (event.key === "Escape" && !event.isComposing) leave();
    });
    const keys = h("span.shortcuts", {}, say("T comes here, and Esc goes back to the board."));
    this.#form = h("form", { onsubmit: (event) => this.#send(event), hidden: !field }, [
      h("label.hint", { for: this.#box.id }, say("A message to all players."), " ", keys),
      this.#box,
      h("button.button", {}, say("Send")),
      this.#problem,
    ]);
    const heading = h("h2.eyebrow", { id: newId() }, say("Messages"));
    this.node = h("section.board-talk", { "aria-labelledby": heading.id }, [
      heading,
      this.#log,
      this.#form,
    ]);
  }

  /** Returns whether there is a box to write in. */
  focus() {
    this.#box.focus();
    return !this.#form.hidden;
  }

  /** A line waits until the game has it, so that a reload neither loses nor repeats it. */
  show({ show, field, facts: { talk } }) {
    const [line] = this.#waiting;
    if (line && line.step === talk.latest?.[0] && line.text === talk.latest[1]) {
      this.#waiting.shift();
      this.#keep();
    }
    this.#ended = field.kind !== "form";
    this.#box.readOnly = this.#ended;
    const messages = show.slice(show.length - talk.messages);
    const said = messages.filter(({ kind }) => kind === "said");
    const news = said.filter((each) => this.#heard && !this.#heard.has(JSON.stringify(each)));
    this.#heard = new Set(said.map((each) => JSON.stringify(each)));
    if (news.length) announce(news.map(quote).join(" "));
    const last = said.findLast(({ speaker }) => speaker !== say("You"));
    write(this.newest, last ? quote(last) : say("No messages from the others yet"));
    redraw(this.#lines, messages, drawMessages);
    this.#draw();
  }

  /** The words to send with the answer that is given after this step, if any. */
  take(step) {
    const [line] = this.#waiting;
    if (!line) return undefined;
    line.step = step;
    this.#keep();
    return line.text;
  }

  #send(event) {
    event.preventDefault();
    const text = this.#box.value.replace(UNSTORABLE, "").trim();
    const [used, most] = [[...text].length, this.#field.max_length ?? 500];
    if (!used) return write(this.#problem, say("Write something first."));
    if (used > most)
      return write(this.#problem, say("{used} of {most} characters", { used, most }));
    this.#box.value = "";
    this.#waiting.push({ text });
    this.#keep();
    this.#draw();
    this.#log.scrollTop = 0;
  }

  #keep() {
    write(this.#problem, "");
    remember(this.#key, { waiting: this.#waiting, draft: this.#box.value });
  }

  #draw() {
    const aside = this.#ended ? say("Not sent: the trial is ending") : say("Sending at a pause…");
    const own = ({ text }) => ({ kind: "said", speaker: say("You"), words: text, aside });
    redraw(this.#pending, this.#waiting.map(own), drawMessages);
  }
}
