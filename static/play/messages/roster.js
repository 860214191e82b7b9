import { h } from "../dom.js";
import { say } from "../wording.js";

export function roster({ groups }) {
  const player = ([name, remark]) =>
    h(name === say("You") ? "li.own" : "li", {}, name, remark && [" ", h("strong", {}, remark)]);
  const group = ([heading, players]) =>
    h("div", {}, h("h2.eyebrow", {}, heading), h("ul", {}, players.map(player)));
  return h("div.roster", {}, groups.map(group));
}
