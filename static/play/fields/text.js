import { h, newId } from "../dom.js";
import { words } from "../words.js";
import { blaming, isSendKey, submitButton } from "./parts.js";

export function text({ prompt, max_length: most = 500, optional }, { send, live, nested }) {
  const chat = live && !nested;
  const id = newId();
  const counter = h("p.hint.counter", { id: newId() });
  // No maxlength attribute: it would silently cut what someone pastes.
  const box = h("textarea", { id, rows: chat || nested ? 2 : 4, "aria-describedby": counter.id });

  function count() {
    const used = [...box.value].length;
    const tally = words.characters(used, most);
    counter.textContent = optional && !chat ? words.optional(tally) : tally;
    counter.classList.toggle("over", used > most);
  }

  box.addEventListener("input", count);
  count();
  if (chat) box.addEventListener("keydown", sendOnEnter);
  const leave = h("button.button", { type: "button", onclick: () => send("") }, words.leaveChat());
  return {
    node: h("div.field", {}, h("label.prompt", { for: id }, prompt), box, counter),
    read: () => box.value,
    write(draft) {
      box.value = draft ?? "";
      count();
    },
    // An empty line would leave the chat, which only its own button should do.
    missing: () => (chat || !optional) && !box.value.trim() && words.writeSomething(),
    blame: blaming(box),
    actions: chat ? [submitButton(words.send()), ...(optional ? [leave] : [])] : undefined,
  };
}

function sendOnEnter(event) {
  if (!isSendKey(event)) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}
