import { h } from "../dom.js";
import { say } from "../wording.js";

export function figures({ figures }) {
  const tile = ([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value));
  return h("dl.figures", {}, figures.map(tile));
}

export function rows({ title, columns, rows }) {
  // The columns may or may not name the one that holds the rows' heads.
  const width = Math.max(0, ...rows.map(([, cells]) => cells.length));
  const names = columns.length > width ? columns : ["", ...columns];
  const column = (name, index) =>
    name ? h(index ? "th.number" : "th", { scope: "col" }, name) : h("td");
  const row = ([head, cells]) =>
    h(
      head === say("You") ? "tr.own" : "tr",
      {},
      h("th", { scope: "row" }, head),
      cells.map((cell) => h("td.number", {}, cell)),
    );
  const table = h(
    width === 1 ? "table.pairs" : "table",
    {},
    h("caption", {}, title),
    columns.length > 0 && h("thead", {}, h("tr", {}, names.map(column))),
    h("tbody", {}, rows.map(row)),
  );
  return scroller(title, table);
}

/** Lets wide content scroll sideways, by keyboard too. */
export function scroller(label, content) {
  return h("div.scroller", { role: "group", "aria-label": label, tabindex: 0 }, content);
}
