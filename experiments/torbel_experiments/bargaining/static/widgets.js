import { h, redraw, write } from "../../play/dom.js";
import { isSendKey, submitButton } from "../../play/fields/parts.js";
import { drawMessages } from "../../play/messages/index.js";
import { say } from "../../play/wording.js";
import { WIDGETS } from "../../play/widgets.js";
import { KINDS, offerPanel, steppers } from "./pool.js";

// Without turns, an offer can change under a click that was meant for the one before.
const NEW_OFFER_MS = 1000;

function selection(ask) {
  const take = steppers(ask, ask.field.prompt);
  return {
    ...take,
    drawsShow: true,
    node: h("div.stack.bargain", {}, take.node, drawMessages(ask.show.slice(1))),
    actions: [submitButton(say("Confirm what I take"))],
  };
}

function move(ask, context) {
  const { facts, field } = ask;
  const take = facts.offers ? steppers(ask, say("Your offer: what you take")) : null;
  const composer = { ...field.fields.message, prompt: field.prompt, optional: false };
  const message = context.draw(composer, { nested: true });
  const [offer, count, keys] = [h("div", { "aria-live": "polite" }), h("span"), h("span")];
  // What the last button pressed asks for, and whether the steppers hold an offer not yet sent.
  let pressed = { action: "say" };
  let unsent = false;
  let chosen = false;

  const button = (selector, label, answer) =>
    h(selector, { type: "submit", onclick: () => (pressed = answer) }, label);
  const buttons = {
    offer: take && button("button.button.primary", say("Send offer"), { action: "offer" }),
    say: button(`button.button${take ? "" : ".primary"}`, say("Send message"), { action: "say" }),
    end: button("button.button.aside", say("End the talk"), { action: "end" }),
    no_deal: button("button.button.danger", say("No deal"), { action: "no_deal" }),
  };

  function accept(counts) {
    const node = button("button.button.primary", say("Accept"), { action: "accept", counts });
    node.disabled = ask.live;
    setTimeout(() => (node.disabled = false), NEW_OFFER_MS);
    return node;
  }

  function setUnsent(value) {
    unsent = value;
    chosen ||= value;
    write(keys, unsent ? say("Enter sends it with your offer.") : say("Enter sends your message."));
  }

  take?.node.addEventListener("input", () => setUnsent(true));
  message.node.addEventListener("keydown", (event) => {
    if (!isSendKey(event)) return;
    event.preventDefault();
    (unsent ? buttons.offer : buttons.say).click();
  });

  const earlier = facts.moves.findLast((each) => each.yours && each.take)?.take;
  take?.write(earlier);
  chosen = Boolean(earlier);

  const pool = take ? take.node : drawMessages(ask.show.slice(0, 1));
  const hints = h("p.hint", {}, count, " ", keys);
  return {
    node: h("div.stack.bargain", {}, offer, pool, h("div", {}, message.node, hints)),
    drawsShow: true,
    actions: Object.values(buttons),
    read() {
      const { action, counts } = pressed;
      // A half-typed line goes only by a button that says that it sends.
      const sends = action === "say" || action === "offer";
      return { message: sends ? message.read() : "", action, ...(counts ?? take?.read()) };
    },
    // The offer that was on screen may not be the ask's. To offer its split back is to accept it.
    finish(value, { facts: { offered } }) {
      const asked = KINDS.every((kind) => offered?.[kind] === value[kind]);
      return value.action === "accept" && !asked ? { ...value, action: "offer" } : value;
    },
    write(draft) {
      message.write(draft?.message ?? null);
      const changed = take && draft && KINDS.some((kind) => draft[kind] !== take.read()[kind]);
      if (changed) take.write(draft);
      setUnsent(Boolean(changed));
      pressed = { action: "say" };
    },
    missing() {
      if (pressed.action === "offer") return !chosen && say("First use + to choose what you take.");
      return pressed.action === "say" && !message.read().trim() && say("Write something first.");
    },
    blame: (problem) => message.blame(problem.replace(/^message: /, "")),
    follow(renewed, pins) {
      ask = renewed;
      write(count, ask.show[1].text);
      buttons.no_deal.hidden = !("no_deal" in ask.field.fields.action.options);
      const silent = Boolean(ask.facts.silent);
      for (const node of [message.node, keys, buttons.say, buttons.offer]) {
        if (node) node.hidden = silent;
      }
      const standing = pins.find((pin) => pin.offered);
      redraw(offer, standing, (pin) => pin && offerPanel(pin, facts, accept));
    },
  };
}

WIDGETS.set("bargaining_move", move).set("bargaining_selection", selection);
