import { h } from "../../play/dom.js";
import { say } from "../../play/wording.js";
import { sample } from "../../play/board/draw.js";

const tinted = (hue, names) => names.map((name, level) => [{ code: `${hue}${level}` }, name]);

/** `hue` is the initial of Cleanup's waste, once the player has seen some. */
export function legend({ world, name, hue = "r" }) {
  const own =
    world === "cleanup"
      ? [
          ...tinted(hue, [say("Light waste"), say("Mid waste"), say("Dark waste")]),
          [{ code: "~~" }, say("Water")],
          [{ code: "S0" }, say("Station")],
          [{ code: "@@" }, say("Apple")],
        ]
      : [
          ...tinted("n", [say("Unripe"), say("Ripe"), say("Over-ripe")]),
          [{ code: "r1" }, say("Red")],
          [{ code: "y1" }, say("Yellow")],
          [{ code: "g1" }, say("Green")],
          [{ code: "c1" }, say("Cyan")],
          [{ code: "p1" }, say("Purple")],
          [{ player: { name: "", frozen: true } }, say("Frozen")],
        ];
  const entries = [
    [{ player: { name, own: true } }, say("You")],
    [{ player: { name: "" } }, say("Another player")],
    ...own,
    [{ code: ",," }, say("Empty tree")],
    [{ beam: true }, say("Beam")],
    [{ remembered: true }, say("As last seen")],
    [{ code: "??" }, say("Never seen")],
  ];
  const item = ([picture, meaning]) => h("li", {}, sample(world, picture), meaning);
  return h("ul.key", { "aria-label": say("Legend") }, entries.map(item));
}
