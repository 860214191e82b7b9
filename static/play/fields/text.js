import { h, newId } from "../dom.js";
import { say } from "../wording.js";
import { blaming, isSendKey, submitButton } from "./parts.js";

export function text({ prompt, max_length: most = 500, optional }, { answer, live, nested }) {
  const chat = live && !nested;
  const id = newId();
  const counter = h("p.hint.counter", { id: newId() });
  // No maxlength attribute: it would silently cut what someone pastes.
  const box = h("textarea", { id, rows: chat || nested ? 2 : 4, "aria-describedby": counter.id });

  function count() {
    const used = [...box.value].length;
    const tally = say("{used} of {most} characters", { used, most });
    counter.textContent =
      optional && !chat ? say("Optional. {counter}", { counter: tally }) : tally;
    counter.classList.toggle("over", used > most);
  }

  box.addEventListener("input", count);
  count();
  if (chat) box.addEventListener("keydown", sendOnEnter);
  const leave = h(
    "button.button",
    { type: "button", onclick: () => answer("") },
    say("Leave the chat"),
  );
  return {
    node: h("div.field", {}, h("label.prompt", { for: id }, prompt), box, counter),
    read: () => box.value,
    write(draft) {
      box.value = draft ?? "";
      count();
    },
    // An empty line would leave the chat, which only its own button should do.
    missing: () => (chat || !optional) && !box.value.trim() && say("Write something first."),
    blame: blaming(box),
    actions: chat ? [submitButton(say("Send")), ...(optional ? [leave] : [])] : undefined,
  };
}

function sendOnEnter(event) {
  if (!isSendKey(event)) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}
