// Screens that a game asks for by name, with `Question(widget=...)`. An unknown name gets the plain
// form. Each takes the ask and a field's context, and returns a widget as in fields/index.js, with:
//   follow(ask, pins)   optional: called whenever either may have changed
// It draws the ask's `show` itself, and is built once, however often a live ask is renewed.

import { move, selection } from "./bargaining.js";
import { donation } from "./donation.js";

export const WIDGETS = new Map([
  ["bargaining_move", move],
  ["bargaining_selection", selection],
  ["donation", donation],
]);
