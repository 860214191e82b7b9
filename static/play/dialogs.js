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

/** It can be confirmed only once the server has said what leaving now would pay. */
export function leaveDialog(askQuote, leave) {
  const title = h("h2", { id: newId() }, words.leaveQuestion());
  const pay = h("p.prompt", { role: "status" });
  const warning = h("div.stack", { id: newId() }, pay, h("p.muted", {}, words.leaveWarning()));
  let terms = null;
  const confirm = button("button.button.danger", words.leaveNow(), () => {
    node.close();
    leave(terms);
  });
  const stay = button("button.button.primary", words.stay(), () => node.close());
  const actions = h("div.actions", {}, stay, confirm);
  const names = { "aria-labelledby": title.id, "aria-describedby": warning.id };
  const node = h("dialog.narrow", names, h("div.stack", {}, title, warning, actions));
  function open() {
    confirm.disabled = true;
    write(pay, words.moment());
    node.showModal();
    askQuote();
  }
  function quoted({ total, exact, changed, ...quote }) {
    ({ terms } = quote);
    const amount = !terms ? words.leaveUnpaid : exact ? words.leavePays : words.leavePaysAtLeast;
    write(pay, changed ? `${words.leaveChanged()} ${amount(total)}` : amount(total));
    confirm.disabled = false;
    if (changed && !opener.hidden && !node.open) node.showModal();
  }
  const opener = button("button.button.quiet", words.leave(), open);
  function update(allowed) {
    opener.hidden = !allowed;
    if (!allowed) node.close();
  }
  const refresh = () => node.open && askQuote();
  setInterval(refresh, 5000); // Pay for waiting grows while they make up their mind.
  return { node, opener, open, quoted, update, refresh };
}
