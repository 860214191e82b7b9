import { h } from "../dom.js";
import { words } from "../words.js";

export const reconnecting = () => h("p", {}, h("span.spinner"), words.reconnecting());

export const wayOut = (leave) =>
  h("button.button.quiet", { type: "button", onclick: leave }, words.stopWaiting());

export const pausedBanner = (leave) =>
  h("div.banner", {}, h("p", {}, words.paused()), leave && wayOut(leave));

export function awayBanner(back) {
  const button = h("button.button.primary.large", { type: "button", onclick: back }, words.back());
  return h("div.banner", {}, h("p", {}, words.away()), button);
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
