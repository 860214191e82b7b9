// What the tiles mean, in English, for the console.

import { TINTED } from "./tiles.js";

const HUES = { r: "Red", y: "Yellow", g: "Green", c: "Cyan", p: "Purple" };
const PLAIN = { "~~": "Water", S0: "Station", "@@": "Apple", ",,": "Bare tree" };

/** Pairs of a picture for `sample` and its meaning, for a board on which these codes come up. */
export function keyOf(world, codes) {
  const hues = Object.keys(HUES).filter((hue) => [0, 1, 2].some((level) => codes.has(hue + level)));
  const levels = (...names) => names.map((name, level) => [{ code: hues[0] + level }, name]);
  const tinted = () =>
    TINTED.has(world)
      ? levels(...TINTED.get(world).names)
      : [
          ...levels("Unripe", "Ripe", "Over-ripe"),
          ...hues.map((hue) => [{ code: `${hue}1` }, HUES[hue]]),
        ];
  return [
    ...(hues.length ? tinted() : []),
    ...Object.keys(PLAIN)
      .filter((code) => codes.has(code))
      .map((code) => [{ code }, PLAIN[code]]),
    [{ beam: true }, "Beam"],
    [{ remembered: true }, "Out of view"],
  ];
}
