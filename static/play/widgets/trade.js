// A trader's price, under the pinned order book, whose best offer one click accepts.

import { h, redraw, write } from "../dom.js";
import { submitButton } from "../fields/parts.js";
import { orderBook } from "../messages/markets.js";
import { say } from "../wording.js";

export const trade = (side) => (first, context) => {
  const book = h("div");
  const slot = h("div");
  let price;
  let best = null;
  // It stays in place as orders come, or a click that spans a change would be lost.
  const accept = h("button.button.large", { type: "button" });
  accept.addEventListener("click", () => best !== null && context.answer(best));

  function follow({ field }, pins) {
    redraw(slot, field, () => (price = context.draw(field, context)).node);
    const pinned = pins.find(({ kind }) => kind === "order_book");
    redraw(book, pinned, () => pinned && orderBook(pinned));
    const others = side === "buy" ? 1 : 0;
    const offer = pinned?.prices[others][0];
    const values = { price: pinned?.sides[others][1][0] };
    best = Number(offer) >= Number(field.low) && Number(offer) <= Number(field.high) ? offer : null;
    accept.ariaDisabled = best === null || null;
    const deal = side === "buy" ? say("Buy at {price}", values) : say("Sell at {price}", values);
    write(accept, best === null ? say("No offer that you can accept") : deal);
  }
  follow(first, []);

  return {
    node: h("div.stack.trade", {}, book, accept, slot),
    read: () => price.read(),
    write: (draft) => price.write(draft),
    missing: () => price.missing?.(),
    blame: (message) => price.blame?.(message) ?? message,
    actions: [submitButton(say("Make this offer"))],
    follow,
  };
};
