// The pictures that an `items` message can name. Each is a list of [path, fill] on a 32 by 32 grid.

import { h } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
const DISC = "M3.5 16a12.5 12.5 0 1 0 25 0a12.5 12.5 0 1 0-25 0z";
const PICTURES = {
  book: [
    ["M6 26V6a3 3 0 0 1 3-3h17v20z", "#4f86d0"],
    ["M26 23H9a3 3 0 0 0 0 6h17c-1.2-2-1.2-4 0-6z", "#fffaf0"],
    ["M14 8h8v5h-8z", "#fffaf0"],
    ["M10 3v20", "none"],
  ],
  hat: [
    ["M9 22 7.5 7c0-3 17-3 17 0L23 22z", "#8a6bbd"],
    ["M9 22l-.5-5c4 1.5 11 1.5 15 0l-.5 5-7 3z", "#f6cf65"],
    ["M2 22c0-3 4-1.5 7-.5 4 1.3 10 1.3 14 0 3-1 7-2.5 7 .5 0 8-28 8-28 0z", "#8a6bbd"],
  ],
  ball: [
    [DISC, "#f09040"],
    ["M16 3.5v25M3.5 16h25M7.2 7.2c5 5 5 12.6 0 17.6M24.8 7.2c-5 5-5 12.6 0 17.6", "none"],
  ],
};
const TOKEN = [[DISC, "#9ccfc6"]];

function svg(tag, attributes) {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function picture(name) {
  const node = svg("svg", { viewBox: "0 0 32 32" });
  const paths = Object.hasOwn(PICTURES, name) ? PICTURES[name] : TOKEN;
  node.append(...paths.map(([d, fill]) => svg("path", { d, fill })));
  return node;
}

/** A row of pictures. The count must also be given in words. */
export function pictures(name, count) {
  const each = Array.from({ length: count }, () => picture(name));
  return h("span.pictures", { "aria-hidden": "true" }, each);
}
