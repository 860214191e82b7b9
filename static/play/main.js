// The participant's page starts here: it joins the socket to what is drawn.

import { hush } from "./alerts.js";
import { fill } from "./dom.js";
import { Link } from "./link.js";
import { forgetAll } from "./memory.js";
import { LEAVABLE, Page } from "./page.js";
import { unknownLink } from "./screens/notices.js";
import { askLeave, barred } from "./screens/takeover.js";
import { watchSignals } from "./signals.js";
import { reword } from "./wording.js";

const root = document.getElementById("page");
// Built on the first view.
let page = null;

function build() {
  return new Page(root, {
    answer: (ask, value, reaction) => link.send(ask, { type: "answer", ask, value, reaction }),
    back: () => link.send("back", { type: "back" }),
    draft: (ask, value) => link.sendOnce({ type: "draft", ask, value }),
    quote: () => link.send("quote", { type: "quote" }),
    withdraw: (terms) => link.send("withdraw", { type: "withdraw", terms }),
  });
}

/** The link is dead, or another browser has the page. The next to sit here must find nothing. */
function clear(reason) {
  page?.asks.clear();
  page?.gameScreens.forEach((screen) => screen.close());
  page = null;
  forgetAll();
  hush();
  askLeave(null);
  fill(root, reason === "unknown" ? unknownLink() : barred(reason));
}

const HANDLERS = {
  view(changes) {
    reword(changes.wording);
    page ??= build();
    page.update(changes);
    if (!page.view.away) link.settle("back");
    if (!LEAVABLE.includes(page.view.stage)) link.settle("withdraw");
  },
  quote(quote) {
    link.settle("quote");
    if (quote.changed) link.settle("withdraw");
    page.leave.quoted(quote);
  },
  takeover: ({ request }) => askLeave(request, (frame) => link.sendOnce(frame)),
  receipt({ ask }) {
    link.settle(ask);
    if (!page.gameScreens.some((screen) => screen.stored(ask))) page.asks.stored(ask);
  },
  rejected(rejection) {
    link.settle(rejection.ask);
    if (!page.gameScreens.some((screen) => screen.refused(rejection))) page.asks.refused(rejection);
  },
};

const link = new Link({
  since: () => page?.history.entries.length ?? 0,
  onFrame: ({ type, ...frame }) => HANDLERS[type]?.(frame),
  onState: (state) => page?.connection(state === "down"),
  onBarred: clear,
});

watchSignals(
  () => page?.view ?? {},
  (frame) => link.sendOnce(frame),
);
