import { INK, square, svg, TINTED } from "../../play/board/tiles.js";

// Colour never stands alone, so waste also has one to three blots.
const BLOTS = [
  [[0, 0]],
  [
    [-5, 4],
    [5, -4],
  ],
  [
    [-5, 4],
    [5, 4],
    [0, -5],
  ],
];

function waste(tones, shade) {
  const fill = shade === 2 ? "#fff" : INK;
  const blots = BLOTS[shade].map(([cx, cy]) => svg("circle", { cx, cy, r: 2.6, fill }));
  return [square(tones[shade]), ...blots];
}

TINTED.set("cleanup", { draw: waste, names: ["Light waste", "Mid waste", "Dark waste"] });
