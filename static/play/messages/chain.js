import { h } from "../dom.js";
import { say } from "../wording.js";

/** Players joined by arrows, newest deed first. Each link's `whom` is the next link's `who`. */
export function chain({ title, links }) {
  const items = links.map(([when, who, what, whom], index) =>
    h(
      "li",
      {},
      player(who),
      h(
        "span.deed",
        {},
        h("strong", {}, what),
        h("span.unseen", {}, say("to {whom}", { whom })),
        h("span.when", {}, when),
      ),
      index === links.length - 1 && player(whom, { "aria-hidden": "true" }),
    ),
  );
  return h("figure.chain", {}, h("figcaption", {}, title), h("ol", {}, items));
}

/** "Player 3 (bot)" and "玩家3（机器人）" both give "3". */
export function initials(name) {
  const plain = name.replace(/\s*[(（].*$/, "");
  return plain.match(/\b[A-Z\d]+\b/)?.[0] ?? plain.split(" ").at(-1);
}

function player(name, attributes = {}) {
  return h(
    name === say("You") ? "span.player.own" : "span.player",
    attributes,
    h("span.avatar", { "aria-hidden": "true" }, initials(name)),
    h("span.name", {}, name),
  );
}
