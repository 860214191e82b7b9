import { h, newId, redraw, write } from "./dom.js";
import { page } from "./messages/text.js";
import { words } from "./words.js";

const button = (selector, label, onclick) => h(selector, { type: "button", onclick }, label);

/** The game's rules, one tap away. They cover the page, so they say what waits behind them. */
export function rulesDialog() {
  const title = h("h2", { id: newId() }, words.rules());
  const waiting = h("p", { role: "status" });
  const body = h("div.stack");
  const close = button("button.button.small", words.close(), () => node.close());
  const header = h("header", {}, title, waiting, close);
  const node = h("dialog", { "aria-labelledby": title.id }, header, body);
  const opener = button("button.button.small", words.rules(), () => node.showModal());
  function update(html, behind) {
    opener.hidden = !html;
    if (!html) node.close();
    redraw(body, html, () => page({ html }));
    write(waiting, behind);
  }
  return { node, opener, update };
}

export function leaveDialog(leave) {
  const title = h("h2", { id: newId() }, words.leaveQuestion());
  const warning = h("p.muted", { id: newId() }, words.leaveWarning());
  const actions = h(
    "div.actions",
    {},
    button("button.button.primary", words.stay(), () => node.close()),
    button("button.button.danger", words.leaveNow(), () => {
      node.close();
      leave();
    }),
  );
  const names = { "aria-labelledby": title.id, "aria-describedby": warning.id };
  const node = h("dialog.narrow", names, h("div.stack", {}, title, warning, actions));
  const open = () => node.showModal();
  const opener = button("button.button.quiet", words.leave(), open);
  function update(allowed) {
    opener.hidden = !allowed;
    if (!allowed) node.close();
  }
  return { node, opener, open, update };
}
