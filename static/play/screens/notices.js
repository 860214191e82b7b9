import { h, marks } from "../dom.js";
import { words } from "../words.js";

export const reconnecting = () => h("p", {}, h("span.spinner"), words.reconnecting());

export const pausedBanner = () => h("p.banner", {}, words.paused());

export function awayBanner(back) {
  const button = h("button.button.primary.large", { type: "button", onclick: back }, words.back());
  return h("div.banner", {}, h("p", {}, words.away()), button);
}

export function waiting(playing) {
  return [
    marks("div.pulse", 0, 3),
    h("h2", {}, playing ? words.waiting() : words.moment()),
    playing && h("p.hint", {}, words.waitingHelp()),
  ];
}

export function unknownLink() {
  const help = h("p.muted", {}, words.unknownLinkHelp());
  const card = h(
    "div.card",
    { role: "alert" },
    h("span.mark"),
    h("h1", {}, words.unknownLink()),
    help,
  );
  return h("main.solo", {}, card);
}
