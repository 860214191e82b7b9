import { h } from "../dom.js";
import { words } from "../words.js";

export function roster({ groups }) {
  const player = ([name, remark]) =>
    h(name === words.you() ? "li.own" : "li", {}, name, remark && [" ", h("strong", {}, remark)]);
  const group = ([heading, players]) =>
    h("div", {}, h("h2.eyebrow", {}, heading), h("ul", {}, players.map(player)));
  return h("div.roster", {}, groups.map(group));
}
