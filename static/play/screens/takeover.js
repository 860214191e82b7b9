// A participant's page is in one browser at a time. This is what each of the two shows.

import { alertTo } from "../alerts.js";
import { fill, h } from "../dom.js";
import { words } from "../words.js";

const button = (selector, label, onclick) => h(selector, { type: "button", onclick }, label);
const tryHere = () =>
  button("button.button.primary.large", words.continueHere(), () => location.reload());

const REASONS = {
  waiting: () => [words.openElsewhere(), words.takeoverWaiting(), h("span.spinner")],
  refused: () => [words.openElsewhere(), words.takeoverRefused(), tryHere()],
  replaced: () => [words.movedElsewhere(), words.movedElsewhereHelp(), tryHere()],
  secondSeat: () => [words.secondSeat(), words.secondSeatHelp()],
};

/** In place of the page, in a browser that does not have it. */
export function barred(reason) {
  const [heading, help, more] = REASONS[reason]();
  const parts = [h("span.mark"), h("h1", {}, heading), h("p.muted", {}, help), more];
  return h("main.solo", {}, h("div.card", { role: "alert" }, parts));
}

const banner = h("div.takeover", { role: "alert" });
document.body.prepend(banner);

/** Ask whether another browser may take over, or with no `request` stop asking. Play goes on. */
export function askLeave(request, send) {
  const reply = (allow) => () => {
    fill(banner);
    send({ type: "takeover", request, allow });
  };
  const actions = [
    button("button.button.primary", words.stayHere(), reply(false)),
    button("button.button", words.moveThere(), reply(true)),
  ];
  const question = [h("p", {}, words.takeoverAsked()), h("div.actions", {}, actions)];
  fill(banner, request && h("div.banner.message", {}, question));
  if (!request) return;
  banner.scrollIntoView({ block: "nearest" });
  alertTo(words.takeoverAlert());
}
