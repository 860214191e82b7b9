import { h } from "../dom.js";
import { say } from "../wording.js";

export const reconnecting = () =>
  h("p", {}, h("span.spinner"), say("Reconnecting… What you typed is kept."));

export const wayOut = (leave) =>
  h("button.button.quiet", { type: "button", onclick: leave }, say("Stop waiting and be paid"));

export const pausedBanner = (leave) =>
  h(
    "div.banner",
    {},
    h("p", {}, say("The study is paused, and the clock is stopped. Please keep this page open.")),
    leave && wayOut(leave),
  );

export function awayBanner(back) {
  const button = h(
    "button.button.primary.large",
    { type: "button", onclick: back },
    say("I’m back"),
  );
  return h(
    "div.banner",
    {},
    h("p", {}, say("You missed several decisions, so the game is going on without your choices.")),
    button,
  );
}

export function unknownLink() {
  const help = h(
    "p.muted",
    {},
    say("If you were moved to another computer, carry on there. Otherwise ask the researcher."),
  );
  const card = h(
    "div.card",
    { role: "alert" },
    h("span.mark"),
    h("h1", {}, say("This link does not work")),
    help,
  );
  return h("main.solo", {}, card);
}
