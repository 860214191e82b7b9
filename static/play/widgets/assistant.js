// The talk with an assistant, which stands beside the question that it is about.

import { h, redraw, write } from "../dom.js";
import { submitButton } from "../fields/parts.js";
import { drawMessages } from "../messages/index.js";
import { placeKey } from "../place.js";
import { say } from "../wording.js";

export function assistant(first, context) {
  const { draw, show } = context;
  const box = draw({ ...first.field, optional: false }, context);
  const lines = h("div.stack", { role: "log" });
  // Not announced as it grows. The whole reply is, once it is among the lines.
  const words = h("p.words");
  const pulse = h("div.pulse", {}, h("span"), h("span"), h("span"));
  const writing = h(
    "div.said",
    { role: "group", "aria-label": say("Being written") },
    words,
    pulse,
  );
  const talk = h("div.talk.stack", { tabindex: 0, role: "group" }, lines, writing);
  talk.setAttribute("aria-label", say("Conversation"));
  const send = submitButton(say("Send"));
  send.classList.remove("primary", "large");

  function follow({ facts, place }, _, view) {
    const following = talk.scrollHeight - talk.scrollTop - talk.clientHeight < 40;
    const own = view.entries.filter(
      (entry) =>
        entry.message.assistant === facts.assistant && placeKey(entry.place) === placeKey(place),
    );
    redraw(lines, own.length, () => drawMessages(own.map(({ message }) => message)));
    const soFar = view.writing?.[facts.assistant];
    write(words, soFar ?? "");
    writing.hidden = soFar === undefined;
    pulse.hidden = Boolean(soFar);
    talk.hidden = writing.hidden && own.length === 0;
    box.node.hidden = send.hidden = facts.left === 0;
    if (following) talk.scrollTop = talk.scrollHeight;
  }
  return { ...box, node: h("div.stack", {}, talk, box.node, show), actions: [send], follow };
}

/** Going on would lose a message that was typed and not sent, which may be an instruction. */
export function afterTalk({ field }, context) {
  const unsent = () =>
    [...document.querySelectorAll("[data-name=assistant_talk] .field:not([hidden]) textarea")].some(
      (box) => box.value.trim(),
    ) && say("First send your message to the assistant, or clear it.");
  const answer = (value) => (unsent() ? context.complain(unsent()) : context.answer(value));
  const follow = () => unsent() || context.complain("");
  return { ...context.draw(field, { ...context, answer }), missing: unsent, follow };
}
