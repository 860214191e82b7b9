// How each kind of message is drawn. A new kind is one function, from message to node, listed here.

import { h } from "../dom.js";
import { say } from "../wording.js";
import { chain } from "./chain.js";
import { file, image, sound } from "./files.js";
import { grid } from "./grid.js";
import { items } from "./items.js";
import { orderBook, payoffMatrix } from "./markets.js";
import { network } from "./network.js";
import { roster } from "./roster.js";
import { series } from "./series.js";
import { figures, rows } from "./tables.js";
import { note, page, said } from "./text.js";

const KINDS = {
  ...{ chain, figures, file, grid, image, items, network, note, page, roster, rows, said, series },
  ...{ sound, order_book: orderBook, payoff_matrix: payoffMatrix },
};

const unknown = () =>
  h("p.error", {}, say("This page cannot show a message here. Please tell the researcher."));

/** Draw messages at the end of `parent`. A run of players' lines becomes one conversation. */
export function appendMessages(parent, messages) {
  for (const message of messages) {
    const spoken = message.kind === "said";
    if (spoken && !parent.lastElementChild?.matches(".conversation")) {
      parent.append(h("div.conversation"));
    }
    (spoken ? parent.lastElementChild : parent).append((KINDS[message.kind] ?? unknown)(message));
  }
  return parent;
}

export const drawMessages = (messages) => [...appendMessages(h("div"), messages).children];
