// A participant's page is in one browser at a time. This is what each of the two shows.

import { alertTo } from "../alerts.js";
import { fill, h } from "../dom.js";
import { say } from "../wording.js";

const button = (selector, label, onclick) => h(selector, { type: "button", onclick }, label);
const tryHere = () =>
  button("button.button.primary.large", say("Continue here"), () => location.reload());

const REASONS = {
  waiting: () => [
    say("This study is open in another browser"),
    say("To go on here, allow it there, or close that page."),
    h("span.spinner"),
  ],
  refused: () => [
    say("This study is open in another browser"),
    say("The study goes on there. If that is not you, tell the researcher."),
    tryHere(),
  ],
  replaced: () => [
    say("The study goes on in another browser"),
    say("If that is not you, tell the researcher."),
    tryHere(),
  ],
  secondSeat: () => [
    say("This browser already has a seat in this game"),
    say("Each player needs a browser of their own."),
  ],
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
    button("button.button.primary", say("No, stay here"), reply(false)),
    button("button.button", say("Yes, go on there"), reply(true)),
  ];
  const question = [
    h("p", {}, say("Another browser has opened your link. Is that you?")),
    h("div.actions", {}, actions),
  ];
  fill(banner, request && h("div.banner.message", {}, question));
  if (!request) return;
  banner.scrollIntoView({ block: "nearest" });
  alertTo(say("Another browser"));
}
