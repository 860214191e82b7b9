import { h } from "../dom.js";
import { scroller } from "./tables.js";

/** Bars from a zero line, each with its value written beneath. */
export function series({ title, values, heights }) {
  const numbers = heights.map(Number);
  const [low, high] = [Math.min(0, ...numbers), Math.max(0, ...numbers)];
  const level = (number) => `${(100 * (number - low)) / (high - low || 1)}%`;
  const bars = numbers.map((number, index) => {
    const bar = h("li", {}, values[index]);
    bar.style.setProperty("--from", level(Math.min(0, number)));
    bar.style.setProperty("--to", level(Math.max(0, number)));
    return bar;
  });
  return h("figure.series", {}, h("figcaption", {}, title), scroller(title, h("ol", {}, bars)));
}
