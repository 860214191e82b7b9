// Widgets, which docs/widgets.md describes. An installed game's `static/widgets.js` registers its
// own here, under the name that `Question(widget=...)` gives.

import { afterTalk, assistant } from "./widgets/assistant.js";
import { trade } from "./widgets/trade.js";

export const WIDGETS = new Map([
  ["assistant", assistant],
  ["after_talk", afterTalk],
  ["buy", trade("buy")],
  ["sell", trade("sell")],
]);

/** Fetch a module that lies beside a game. If that fails, its asks get the plain form. */
export async function loadWidget({ widget, module }) {
  try {
    WIDGETS.set(widget, (await import(module)).default);
  } catch (error) {
    console.error(error);
    WIDGETS.set(widget, undefined);
  }
}

/** Classes that take the place of an ask's card, and stay from one ask to the next. Each is built
 *  with `answer(id, value)`, and has:
 *    node, shown              its element, and whether that is in use
 *    update(view), close()    take the whole view; go away
 *    stored(id)               an answer's receipt. Returns whether the ask was its own.
 *    refused(rejection)       likewise, for an answer that was refused */
export const SCREENS = new Map();
