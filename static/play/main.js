// The participant's page starts here: it joins the socket to what is drawn.

import { fill } from "./dom.js";
import { Link } from "./link.js";
import { LEAVABLE, Page } from "./page.js";
import { unknownLink } from "./screens/notices.js";

const root = document.getElementById("page");

const page = new Page(root, {
  answer: (ask, value) => link.send(ask, { type: "answer", ask, value }),
  back: () => link.send("back", { type: "back" }),
  withdraw: () => link.send("withdraw", { type: "withdraw" }),
});

const HANDLERS = {
  view(changes) {
    page.update(changes);
    if (!page.view.away) link.settle("back");
    if (!LEAVABLE.includes(page.view.stage)) link.settle("withdraw");
  },
  receipt({ ask }) {
    link.settle(ask);
    page.asks.stored(ask);
  },
  rejected(rejection) {
    link.settle(rejection.ask);
    page.asks.refused(rejection);
  },
};

const link = new Link({
  since: () => page.history.entries.length,
  onFrame: ({ type, ...frame }) => HANDLERS[type]?.(frame),
  onState(state) {
    if (state === "unknown") fill(root, unknownLink());
    else page.connection(state === "down");
  },
});
