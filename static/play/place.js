// Where a person is: in the study as a whole, and within a game.

import { h, marks } from "./dom.js";
import { say } from "./wording.js";

const MOST_TICKS = 30;
const LEVELS = [
  ["generation", "generations"],
  ["play", "plays"],
  ["round", "rounds"],
];
// Worded when they are drawn, since a treatment's own words come later than the page.
const stepsNow = () => [
  [say("Consent"), ["consent", "survey"]], // The only survey that is taken with no seat screens.
  [say("Instructions"), ["instructions", "quiz"]],
  [say("Game"), ["lobby", "play"]],
  [say("Earnings"), ["debrief", "exit"]],
];

// A level with no total is one whose length the players are not told.
const levelsOf = (place, levels = LEVELS) =>
  levels.filter(([level, total]) => place[level] && place[total] !== 1);
const NAMES = {
  part: (n) => say("Part {n}", { n }),
  generation: (n) => say("Generation {n}", { n }),
  play: (n) => say("Play {n}", { n }),
  trial: (n) => say("Trial {n}", { n }),
  round: (n) => say("Round {n}", { n }),
};
const nameOf = (place, level) =>
  NAMES[(level === "play" && place.play_word) || level](place[level]);

export const placeKey = (place) => [place.part, place.generation, place.play, place.round].join();

export function placeName(place) {
  const names = levelsOf(place).map(([level]) => nameOf(place, level));
  if (place.part > 1) names.unshift(say("Part {n}", { n: place.part }));
  return names.join(" · ") || say("Start");
}

export const partName = ({ part }, parts) =>
  say("{step} of {total}", { step: say("Part {n}", { n: part }), total: parts });

export function progress(place) {
  const levels = levelsOf(place, [["part", "parts"], ...LEVELS]).map(([level, count]) => {
    const [now, total] = [place[level], place[count]];
    if (!total) return h("li", {}, nameOf(place, level));
    const ticks = Math.min(total, MOST_TICKS);
    const bar = marks("span.ticks", (now * ticks) / total, ticks);
    return h("li", {}, say("{step} of {total}", { step: nameOf(place, level), total }), bar);
  });
  return levels.length > 0 && h("ul.progress", { "aria-label": say("Progress") }, levels);
}

export function steps(stage) {
  const now = stepsNow().findIndex(([, stages]) => stages.includes(stage));
  const items = stepsNow().map(([name], index) =>
    h(index < now ? "li.done" : "li", { "aria-current": index === now && "step" }, name),
  );
  return h("ol.steps", { "aria-label": say("Steps of the study") }, items);
}
