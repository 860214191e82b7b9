import { h } from "../dom.js";
import { scroller } from "./tables.js";

// Steps of the golden angle keep any number of hues apart.
const tint = (index) => `hsl(${170 + index * 137.5} 45% 86%)`;

export function grid({ title, lines, legend }) {
  const meanings = new Map(legend);
  const order = [...meanings.keys()];
  const cell = (selector, mark, attributes = {}) => {
    const node = h(selector, attributes, mark);
    if (meanings.has(mark)) node.style.setProperty("--tint", tint(order.indexOf(mark)));
    return node;
  };
  const square = (mark) => cell("td", mark, { "aria-label": meanings.get(mark) });
  const board = h(
    "table.board",
    {},
    lines.map((line) => h("tr", {}, [...line].map(square))),
  );
  const key = ([mark, meaning]) => h("div", {}, cell("dt.swatch", mark), h("dd", {}, meaning));
  return h(
    "figure",
    {},
    h("figcaption", {}, title),
    scroller(title, board),
    h("dl.legend", {}, legend.map(key)),
  );
}
