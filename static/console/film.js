// Plays a society's board from above. The address keeps the trial, the step and the viewer.

import { Board, sample } from "../play/board/draw.js";
import { keyOf } from "../play/board/key.js";
import { Footage } from "./footage.js";

const trials = JSON.parse(document.getElementById("trials").textContent);
const part = (id) => document.getElementById(id);
const [slider, viewer, speed, chooser] = ["slider", "viewer", "speed", "trial"].map(part);
const within = (value, most) => Math.min(Math.max(Math.trunc(value) || 0, 0), most);

let trial, footage, board, index, mostPoints;
let playing = null;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function open(number, at = 0, seat = viewer.value) {
  chooser.selectedIndex = number;
  trial = trials[number];
  footage = new Footage(trial);
  board = new Board(trial.game);
  part("board").replaceChildren(board.node);
  slider.max = footage.last;
  part("decisions").search = trial.place;
  const { players } = footage.at(footage.last);
  mostPoints = Math.max(1, ...players.map(({ points }) => points));
  viewer.replaceChildren(
    new Option("Everything", ""),
    ...players.map((player) => new Option(`${player.name}: ${named(player)[0]}`, player.seat)),
  );
  viewer.value = players.some((player) => String(player.seat) === seat) ? seat : "";
  const item = ([picture, meaning]) => element("li", {}, sample(trial.game, picture), meaning);
  part("key").replaceChildren(...keyOf(trial.game, footage.codes).map(item));
  show(at);
}

const named = ({ seat }) => trial.seats[seat] ?? [`Seat ${seat}`, ""];

function show(at) {
  index = within(at, footage.last);
  const frame = footage.at(index);
  const players = frame.players.map((each) => ({ ...each, own: String(each.seat) === viewer.value }));
  const chosen = players.find(({ own }) => own);
  board.glideMs = Math.min(1000 / speed.value, 300);
  board.draw({ ...frame, players, sight: chosen && footage.sight(chosen) });
  const position = `Step ${frame.step} of ${trial.frames.at(-1)[0]}`;
  const places = players.map(({ name, cell }) => `${name} in row ${cell[0]}, column ${cell[1]}`);
  board.node.setAttribute("aria-label", `The board. ${places.join("; ")}.`);
  part("position").textContent = position;
  slider.value = index;
  slider.setAttribute("aria-valuetext", position);
  part("players").replaceChildren(...players.map(row));
}

function row(player) {
  const [name, playedBy] = named(player);
  const bar = element("span", { className: "bar" });
  bar.style.width = `${within((100 * player.points) / mostPoints, 100)}%`;
  const below = element("span", { className: "below" }, playedBy);
  const label = element("span", {}, element("span", { className: "unseen" }, `${player.name}: `), name);
  label.append(player.frozen ? " (frozen)" : "", below);
  const figure = element("span", { className: "figure" }, sample(trial.game, { player }), label);
  return element(
    "tr",
    { className: player.own ? "own" : "" },
    element("th", { scope: "row" }, figure),
    element("td", { className: "number" }, String(player.points), bar),
  );
}

// Only when still: a browser limits changes of address, and a screen reader would never finish.
let settling;
function settle() {
  clearTimeout(settling);
  settling = setTimeout(() => {
    const place = { trial: chooser.selectedIndex + 1, frame: index, seat: viewer.value };
    history.replaceState(null, "", `#${new URLSearchParams(place)}`);
    part("announced").textContent = `${trial.title}. ${part("position").textContent}.`;
  }, 200);
}

function stop() {
  cancelAnimationFrame(playing);
  playing = null;
  part("autoplay").textContent = "Play";
  settle();
}

// It skips frames rather than slow down, and runs on into the next trial.
function play() {
  const isLast = () => chooser.selectedIndex === trials.length - 1;
  if (index === footage.last && isLast()) open(0);
  part("autoplay").textContent = "Pause";
  let [then, owed] = [null, 0];
  playing = requestAnimationFrame(function tick(now) {
    // A hidden tab gets no ticks, and must not leap ahead when it is back.
    owed += (Math.min(now - (then ?? now), 250) * speed.value) / 1000;
    then = now;
    if (owed >= 1) {
      if (index < footage.last) show(index + Math.floor(owed));
      else if (isLast()) return stop();
      else open(chooser.selectedIndex + 1);
      owed %= 1;
    }
    playing = requestAnimationFrame(tick);
  });
}

const toggle = () => (playing ? stop() : play());

function go(to) {
  show(to);
  stop();
}

function follow() {
  const place = new URLSearchParams(location.hash.slice(1));
  open(within(place.get("trial") - 1, trials.length - 1), place.get("frame"), place.get("seat"));
}

part("autoplay").addEventListener("click", toggle);
part("previous").addEventListener("click", () => go(index - 1));
part("next").addEventListener("click", () => go(index + 1));
slider.addEventListener("input", () => go(slider.value));
chooser.addEventListener("change", () => {
  open(chooser.selectedIndex);
  settle();
});
viewer.addEventListener("change", () => {
  show(index);
  settle();
});
addEventListener("hashchange", follow);
addEventListener("keydown", (event) => {
  if (event.target.closest("select") || event.altKey || event.ctrlKey || event.metaKey) return;
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (direction) go(index + direction * (event.shiftKey ? 10 : 1));
  else if (event.key === " " && !event.target.closest("button")) toggle();
  else return;
  event.preventDefault();
});
follow();
