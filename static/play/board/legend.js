import { h } from "../dom.js";
import { words } from "../words.js";
import { sample } from "./draw.js";

const tinted = (hue, names) => names.map((name, level) => [{ code: `${hue}${level}` }, name]);

/** `hue` is the initial of Cleanup's waste, once the player has seen some. */
export function legend({ world, name, hue = "r" }) {
  const own =
    world === "cleanup"
      ? [
          ...tinted(hue, [words.lightWaste, words.midWaste, words.darkWaste]),
          [{ code: "~~" }, words.water],
          [{ code: "S0" }, words.station],
          [{ code: "@@" }, words.apple],
        ]
      : [
          ...tinted("n", [words.unripe, words.ripe, words.overRipe]),
          ...["red", "yellow", "green", "cyan", "purple"].map((colour) => [
            { code: `${colour[0]}1` },
            words[colour],
          ]),
          [{ player: { name: "", frozen: true } }, words.frozen],
        ];
  const entries = [
    [{ player: { name, own: true } }, words.you],
    [{ player: { name: "" } }, words.otherPlayer],
    ...own,
    [{ code: ",," }, words.bareTree],
    [{ beam: true }, words.beam],
    [{ remembered: true }, words.remembered],
    [{ code: "??" }, words.neverSeen],
  ];
  const item = ([picture, meaning]) => h("li", {}, sample(world, picture), meaning());
  return h("ul.key", { "aria-label": words.legend() }, entries.map(item));
}
