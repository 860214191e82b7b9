// All of the page's own wording. What a study or a game says arrives from the server, ready to show.

import { de } from "./words/de.js";
import { zh } from "./words/zh.js";

const PLACEHOLDER = /\{(\w+)\}/g;

const en = {
  you: "You",
  youAre: "You are ",

  steps: "Steps of the study",
  consent: "Consent",
  instructions: "Instructions",
  quiz: "Quiz",
  game: "Game",
  survey: "Questions",
  debrief: "About this study",
  earnings: "Earnings",

  progress: "Progress",
  part: "Part {n}",
  generation: "Generation {n}",
  play: "Play {n}",
  trial: "Trial {n}",
  round: "Round {n}",
  outOf: "{step} of {total}",
  start: "Start",

  reconnecting: "Reconnecting… What you typed is kept.",
  reconnected: "Connected again.",
  unknownLink: "This link does not work",
  unknownLinkHelp:
    "If you were moved to another computer, carry on there. Otherwise ask the researcher.",
  openElsewhere: "This study is open in another browser",
  takeoverWaiting: "To go on here, allow it there, or close that page.",
  takeoverRefused: "The study goes on there. If that is not you, tell the researcher.",
  movedElsewhere: "The study goes on in another browser",
  movedElsewhereHelp: "If that is not you, tell the researcher.",
  continueHere: "Continue here",
  secondSeat: "This browser already has a seat in this game",
  secondSeatHelp: "Each player needs a browser of their own.",
  takeoverAlert: "Another browser",
  takeoverAsked: "Another browser has opened your link. Is that you?",
  stayHere: "No, stay here",
  moveThere: "Yes, go on there",
  paused: "The study is paused, and the clock is stopped. Please keep this page open.",
  away: "You missed several decisions, so the game is going on without your choices.",
  back: "I’m back",
  timedOut: "Time ran out on the last question, so it closed without your answer.",
  notSent: "Your last message was not sent. You had none left, or the talk had ended.",
  surveyTimedOut: "Time ran out on the questions. What you had filled in is kept.",
  substituted: "You were away, so a substitute chose for you here.",
  message: "Message from the researcher",
  dismiss: "Got it",

  rules: "Rules",
  close: "Close",
  leave: "Leave the study",
  stopWaiting: "Stop waiting and be paid",
  leaveQuestion: "Leave the study?",
  leaveWarning: "You cannot come back afterwards.",
  leavePays: "If you leave now, you are paid {total}.",
  leavePaysAtLeast:
    "If you leave now, you are paid at least {total}. The next pages show your bonus.",
  leaveUnpaid: "If you leave now, you are paid nothing.",
  leaveChanged: "Things have changed, so you have not left yet.",
  stay: "Stay",
  leaveNow: "Yes, leave",

  yourTurn: "Your turn",
  alertTitle: "● {alert} – {title}",
  timeLeft: "{time} left",
  timePaused: "{time}, paused",
  timeUp: "Time is up",
  secondsLeft: "{n} seconds left.",
  locked: "You can answer in {n} s.",
  confirm: "Confirm",
  sending: "Sending…",
  saved: "Your answer is saved.",
  unknownField: "This page cannot show the question. Please tell the researcher.",
  unknownMessage: "This page cannot show a message here. Please tell the researcher.",

  yes: "Yes",
  no: "No",
  chooseOne: "Choose one of the options.",
  enterNumber: "Enter a number.",
  writeSomething: "Write something first.",
  wholeRange: "A whole number from {low} to {high}",
  amountRange: "Any amount from {low} to {high}",
  onlyValue: "The only possible answer is {value}.",
  continueWith: "Continue with {value}",
  slider: "Slider: {prompt}",
  nothingChosen: "Nothing chosen",
  quickPicks: "Quick picks",
  characters: "{used} of {most} characters",
  optional: "Optional. {counter}",
  partProblem: "{part} – {problem}",
  send: "Send",
  leaveChat: "Leave the chat",

  counted: "{name}: {count}",
  nothing: "Nothing",
  fewer: "{name}: take one fewer",
  more: "{name}: take one more",
  worthToYou: "Worth to you",
  pointsOf: "{points} of {most} points",
  yourOffer: "Your offer: what you take",
  chooseTake: "First use + to choose what you take.",
  enterSends: "Enter sends your message.",
  enterOffers: "Enter sends it with your offer.",
  sendOffer: "Send offer",
  sendMessage: "Send message",
  accept: "Accept",
  endTalk: "End the talk",
  noDeal: "No deal",
  confirmTake: "Confirm what I take",

  board: "The board",
  legend: "Legend",
  evidence: "What you have observed",
  inWords: "The board in words",
  stepOf: "Step {n} of {total}",
  pointsNow: "Points: {n}",
  pairNow: "Pair: {pair}",
  standing: "You are at row {row}, column {column}.",
  chooseFirst: "Choose your first goal",
  nextGoalsIn: "Next goals in {n} s",
  waitingForGoals: "Waiting for everyone’s goals",
  goalNow: "Now",
  goalNext: "Next",
  noNewGoal: "No new goal",
  atNextPause: "{goal} (from the next pause)",
  goTo: "Go to row {row}, column {column}",
  nearby: "{n}+ nearby",
  tapToGo: "Click or tap a cell to go there.",
  cleanupKeys:
    "Keys: arrows pick a cell, two digits craft, C cleans, E eats, W waits, Esc carries on.",
  harvestKeys: "Keys: arrows pick a cell, E eats, Z zaps, W waits, Esc carries on.",
  stillThere: "Are you still there? Touch the page or press a key to stay in the game.",
  noApplesLeft: "No apples are left, so this trial has ended early.",
  notebook: "Your notebook",
  newNote: "A new note, which only you see in the game",
  changeNote: "Edit note {n}",
  deleteNote: "Delete note {n}",
  edit: "Edit",
  delete: "Delete",
  saveNote: "Save note",
  savedAtPause: "Saving at a pause…",
  otherPlayer: "Another player",
  lightWaste: "Light waste",
  midWaste: "Mid waste",
  darkWaste: "Dark waste",
  water: "Water",
  station: "Station",
  apple: "Apple",
  bareTree: "Empty tree",
  unripe: "Unripe",
  ripe: "Ripe",
  overRipe: "Over-ripe",
  red: "Red",
  yellow: "Yellow",
  green: "Green",
  cyan: "Cyan",
  purple: "Purple",
  frozen: "Frozen",
  beam: "Beam",
  remembered: "As last seen",
  neverSeen: "Never seen",

  recent: "What just happened",
  conversation: "Conversation",
  pins: "At a glance",
  disclosure: "Who is playing",
  history: "History",
  noHistory: "What happens in each round will be listed here.",
  earlier: "Show earlier rounds ({n})",
  latestOnly: "Show only the latest rounds",
  to: "to {whom}",
  waiting: "Waiting for the other players",
  waitingHelp: "The game goes on by itself. Please keep this page open.",
  moment: "One moment, please",

  lobby: "Waiting for the group to fill",
  held: "Waiting for the researcher to start",
  present: "{present} of {needed} people are here",
  lobbyHelp: "Keep this page open. A soft chime sounds when the wait is over.",
  longestWait: "At most {time} more",
  anyMoment: "Any moment now",
  waitOver: "The wait is over",

  total: "Total",
  code: "Your completion code",
  copy: "Copy",
  copied: "Copied",
  finish: "Finish and return",
  print: "Print this page",
};

export const LANGUAGES = { en, de, zh };

// A treatment's own words reach these, which frame its play. Disclosure and pay keep theirs.
const IN_PLAY = ["game", "part", "generation", "play", "trial", "round", "away", "noHistory",
  "earlier", "latestOnly", "waiting", "waitingHelp"];
const LETTER = String.raw`[\p{sc=Latin}\d_{}]`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
let reworded = (text) => text;

/** Whole words, as on the server. `pairs` holds only letters on its left. */
export function reword(pairs) {
  const given = Object.entries(pairs);
  const own = new Map([...given.map((pair) => pair.map(capitalised)), ...given]);
  const whole = [...own.keys()]
    .sort((a, b) => b.length - a.length)
    .map((old) => (/\p{sc=Han}/u.test(old) ? old : `(?<!${LETTER})${old}(?!${LETTER})`));
  const pattern = new RegExp(whole.join("|"), "gu");
  reworded = (text) => text.replace(pattern, (old) => own.get(old));
}

function phrase(key) {
  const names = [...en[key].matchAll(PLACEHOLDER)].map(([, name]) => name);
  return (...values) => {
    const text = LANGUAGES[document.documentElement.lang]?.[key] ?? en[key];
    const said = IN_PLAY.includes(key) ? reworded(text) : text;
    return said.replace(PLACEHOLDER, (_, name) => values[names.indexOf(name)]);
  };
}

/** `words.outOf(2, 5)`, in the page's language. Values come in the order of the English text. */
export const words = Object.fromEntries(Object.keys(en).map((key) => [key, phrase(key)]));
