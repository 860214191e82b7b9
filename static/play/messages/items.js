import { h } from "../dom.js";
import { pictures } from "../pictures.js";
import { say } from "../wording.js";

const MOST_PICTURES = 24;

export function items({ title, rows }) {
  const row = ([picture, name, count, remark]) =>
    h(
      "li",
      {},
      h(
        "p",
        {},
        h("strong", {}, say("{name}: {count}", { name, count })),
        h("span.hint", {}, remark),
      ),
      pictures(picture, Math.min(Number(count.replace(/\D/g, "")), MOST_PICTURES)),
    );
  return h("figure.items", {}, h("figcaption", {}, title), h("ul", {}, rows.map(row)));
}
