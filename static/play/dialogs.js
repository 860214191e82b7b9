import { h, newId, redraw, write } from "./dom.js";
import { page } from "./messages/text.js";
import { say } from "./wording.js";

const button = (selector, label, onclick) => h(selector, { type: "button", onclick }, label);

/** The game's rules, one tap away. They cover the page, so they say what waits behind them. */
export function rulesDialog() {
  const title = h("h2", { id: newId() }, say("Rules"));
  const waiting = h("p", { role: "status" });
  const body = h("div.stack");
  const close = button("button.button.small", say("Close"), () => node.close());
  const header = h("header", {}, title, waiting, close);
  const node = h("dialog", { "aria-labelledby": title.id }, header, body);
  const opener = button("button.button.small", say("Rules"), () => node.showModal());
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
  const title = h("h2", { id: newId() }, say("Leave the study?"));
  const pay = h("p.prompt", { role: "status" });
  const warning = h(
    "div.stack",
    { id: newId() },
    pay,
    h("p.muted", {}, say("You cannot come back afterwards.")),
  );
  let terms = null;
  const confirm = button("button.button.danger", say("Yes, leave"), () => {
    node.close();
    leave(terms);
  });
  const stay = button("button.button.primary", say("Stay"), () => node.close());
  const actions = h("div.actions", {}, stay, confirm);
  const names = { "aria-labelledby": title.id, "aria-describedby": warning.id };
  const node = h("dialog.narrow", names, h("div.stack", {}, title, warning, actions));
  function open() {
    confirm.disabled = true;
    write(pay, say("One moment, please"));
    node.showModal();
    askQuote();
  }
  function quoted({ total, exact, changed, ...quote }) {
    ({ terms } = quote);
    const owed = exact
      ? say("If you leave now, you are paid {total}.", { total })
      : say("If you leave now, you are paid at least {total}. The next pages show your bonus.", {
          total,
        });
    const amount = terms ? owed : say("If you leave now, you are paid nothing.");
    const news = say("Things have changed, so you have not left yet.");
    write(pay, changed ? `${news} ${amount}` : amount);
    confirm.disabled = false;
    if (changed && !opener.hidden && !node.open) node.showModal();
  }
  const opener = button("button.button.quiet", say("Leave the study"), open);
  function update(allowed) {
    opener.hidden = !allowed;
    if (!allowed) node.close();
  }
  const refresh = () => node.open && askQuote();
  setInterval(refresh, 5000); // Pay for waiting grows while they make up their mind.
  return { node, opener, open, quoted, update, refresh };
}
