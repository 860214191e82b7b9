import { alertTo } from "../alerts.js";
import { h, newId } from "../dom.js";
import { recall, remember } from "../memory.js";
import { say } from "../wording.js";

/** The researcher's messages. Each stays at the top of the page until it is dismissed. */
export class Inbox {
  node = h("div.stack.inbox", { role: "alert", "aria-atomic": "false" });
  #dismissed = recall("dismissed") ?? [];
  #count = 0;
  #onDismiss;

  constructor(onDismiss) {
    this.#onDismiss = onDismiss;
  }

  get unread() {
    return this.node.childElementCount > 0;
  }

  /** `messages` is all of them so far. */
  update(messages) {
    const fresh = [...messages.entries()]
      .slice(this.#count)
      .filter(([index]) => !this.#dismissed.includes(index))
      .map(([index, text]) => this.#card(index, text));
    this.#count = messages.length;
    if (!fresh.length) return;
    this.node.append(...fresh);
    fresh[0].scrollIntoView({ block: "nearest" });
    alertTo(say("Message from the researcher"));
  }

  #card(index, text) {
    const body = h("p.words", { id: newId() }, text);
    const dismiss = () => {
      remember("dismissed", (this.#dismissed = [...this.#dismissed, index]));
      card.remove();
      this.#onDismiss();
    };
    const button = { type: "button", "aria-describedby": body.id, onclick: dismiss };
    const card = h(
      "div.banner.message",
      {},
      h("div", {}, h("h2.eyebrow", {}, say("Message from the researcher")), body),
      h("button.button", button, say("Got it")),
    );
    return card;
  }
}
