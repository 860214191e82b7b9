import { h } from "../dom.js";
import { say } from "../wording.js";
import { initials } from "./chain.js";

const SIZE = 240;

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** Players on a circle, so that no place suggests more than the ties do. The list says the same. */
export function network({ title, nodes }) {
  const radius = Math.min(20, SIZE / (nodes.length || 1));
  const at = new Map(
    nodes.map(([name], index) => {
      const [angle, reach] = [(2 * Math.PI * index) / nodes.length, SIZE / 2 - radius - 2];
      return [name, [SIZE / 2 + reach * Math.sin(angle), SIZE / 2 - reach * Math.cos(angle)]];
    }),
  );
  const own = (...names) => (names.includes(say("You")) ? "own" : "");
  const ties = nodes.flatMap(([name, [, tied]]) =>
    tied.map(([other]) => {
      const [[x1, y1], [x2, y2]] = [at.get(name), at.get(other)];
      return svg("line", { x1, y1, x2, y2, class: own(name, other) });
    }),
  );
  const players = [...at].map(([name, [x, y]]) =>
    svg(
      "g",
      { class: own(name) },
      svg("circle", { cx: x, cy: y, r: radius }),
      svg("text", { x, y, "font-size": radius * 0.7 }, initials(name)),
    ),
  );
  const drawing = { viewBox: `0 0 ${SIZE} ${SIZE}`, "aria-hidden": "true" };
  const line = ([name, [remark, tied]]) =>
    h(
      "li",
      {},
      h("strong", {}, name),
      remark && ` · ${remark}`,
      h("span.hint", {}, `↔ ${tied.map(([other]) => other).join(", ") || "–"}`),
    );
  return h(
    "figure.network",
    {},
    h("figcaption", {}, title),
    h("div", {}, svg("svg", drawing, ...ties, ...players), h("ul", {}, nodes.map(line))),
  );
}
