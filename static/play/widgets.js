// What games add to the page. A game's `static/widgets.js` registers it here, under the name that
// `Question(widget=...)` gives. An unknown name gets the plain form.

/** Each takes the ask and a field's context, and returns a widget as in fields/index.js, with:
 *    follow(ask, pins)   optional: called whenever either may have changed
 *  It draws the ask's `show` itself, and is built once, however often a live ask is renewed. */
export const WIDGETS = new Map();

/** Classes that take the place of an ask's card, and stay from one ask to the next. Each is built
 *  with `answer(id, value)`, and has:
 *    node, shown              its element, and whether that is in use
 *    update(view), close()    take the whole view; go away
 *    stored(id)               an answer's receipt. Returns whether the ask was its own.
 *    refused(rejection)       likewise, for an answer that was refused */
export const SCREENS = new Map();
