import { h } from "../dom.js";
import { scroller } from "./tables.js";

export function orderBook({ sides }) {
  const side = ([title, prices]) => {
    const items = (prices.length ? prices : ["–"]).map((price) => h("li", {}, price));
    return h("figure", {}, h("figcaption", {}, title), scroller(title, h("ol", {}, items)));
  };
  return h("div.book", {}, sides.map(side));
}

/** Each cell has the reader's points first, in bold, and then the other's. */
export function payoffMatrix({ title, sides: [you, other], columns, rows }) {
  const head = (scope, who, choice) => h("th", { scope }, h("span.hint", {}, who), choice);
  const cell = ([own, theirs]) =>
    h(
      "td",
      {},
      h("strong", {}, h("span.hint", {}, you), own),
      h("span", {}, h("span.hint", {}, other), theirs),
    );
  const heads = columns.map((choice) => head("col", other, choice));
  const body = rows.map(([own, cells]) => h("tr", {}, head("row", you, own), cells.map(cell)));
  const parts = [h("thead", {}, h("tr", {}, h("td"), heads)), h("tbody", {}, body)];
  return scroller(title, h("table.payoffs", {}, h("caption", {}, title), parts));
}
