// What each two-character cell looks like, as SVG in a square of SIDE. Colour never stands alone:
// an apple's hue is also its shape and its stage its filling.

export const SIDE = 24;
export const UNSEEN = "??";
export const INK = "#1b2626";

const GROUND = "#f1ead7";
const GRASS = "#cfe3b4";
// For each hue: its light, middle and dark tone, and its apples' outline around (0, 0).
const HUES = {
  r: ["#f8b9b0", "#e04a3c", "#7d1a12", "M-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0z"],
  y: ["#fbeaa0", "#f0b90b", "#755400", "M0-9L9.5 7.5H-9.5z"],
  g: ["#b4e6b0", "#2f9e44", "#14501f", "M-7-7H7V7H-7z"],
  c: ["#b0eef0", "#12b0c2", "#07515c", "M0-10L9 0L0 10L-9 0z"],
  p: [
    "#dfc5f5",
    "#9a55d6",
    "#47207a",
    "M0-10L3.5-4L10-3L5.5 2L6.5 9L0 6L-6.5 9L-5.5 2L-10-3L-3.5-4z",
  ],
  // No apple has it. The legend shows the stages in it.
  n: ["#dcdcdc", "#8f8f8f", "#3f3f3f", "M-9 0a9 7 0 1 0 18 0a9 7 0 1 0-18 0z"],
};

export function svg(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function lettering(text, fill, size = 13) {
  const font = { "font-size": size, "font-weight": 700, "text-anchor": "middle" };
  return svg("text", { ...font, y: size * 0.36, fill }, String(text));
}

export function square(fill, attributes = {}, side = SIDE - 1) {
  const [x, y] = [-side / 2, -side / 2];
  return svg("rect", { x, y, width: side, height: side, rx: 2.5, fill, ...attributes });
}

const line = (d, stroke, width = 1.5) =>
  svg("path", { d, stroke, fill: "none", "stroke-width": width, "stroke-linecap": "round" });

function apple([, middle, dark, d], stage) {
  const outline = { d, stroke: dark, "stroke-linejoin": "round" };
  const unripe = { fill: "#fff", stroke: middle, "stroke-width": 3.5, transform: "scale(.68)" };
  return [
    square(GRASS),
    svg("path", { ...outline, ...[unripe, { fill: middle }, { fill: dark }][stage] }),
    stage === 2 && line("M-2.5-1.5l5 5m0-5l-5 5", "#fff", 1.8),
  ];
}

const PLAIN = {
  "..": () => [square(GROUND)],
  "~~": () => [square("#b5d9f0"), line("M-7 0q2.3-3.5 4.7 0t4.7 0t4.7 0", "#4a8fbf")],
  ",,": () => [square(GRASS), line("M0 4V-1M0 4L-3.5 0M0 4L3.5 0", "#7fa35c", 1.3)],
  "@@": () => [
    square(GRASS),
    svg("circle", { cy: 1.5, r: 7, fill: "#d9372a", stroke: "#7d1a12" }),
    line("M0-5q0-3 4-4", "#14501f", 2),
  ],
  [UNSEEN]: () => [square("#48534f")],
};

/** By a game's name, what its tinted cells are if they are no apples: `draw(tones, level)`, and the
 *  `names` of the three levels. */
export const TINTED = new Map();

/** The shapes of one cell of a game's board, around (0, 0). */
export function tile(code, world) {
  const [first, level] = code;
  if (PLAIN[code]) return PLAIN[code]();
  if (first === "S") return [square(GROUND), square("#5b4630", {}, 19), lettering(level, "#fff")];
  if (!HUES[first] || !"012".includes(level)) return [square(GROUND), lettering(code, INK, 10)];
  return (TINTED.get(world)?.draw ?? apple)(HUES[first], Number(level)).filter(Boolean);
}
