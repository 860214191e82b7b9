// Ways to reach someone who is not looking: speech, the tab's title and a chime.

import { h } from "./dom.js";
import { say } from "./wording.js";

const SPOKEN_MS = 5000;
const CHIME_HZ = [659, 880];
const title = document.title;
const voice = h("div.unseen", { "aria-live": "polite" });
let audio = null;

document.body.append(voice);
const elsewhere = () => document.hidden || !document.hasFocus();
const unflag = () => elsewhere() || (document.title = title);
document.addEventListener("visibilitychange", unflag);
addEventListener("focus", unflag);
// Browsers allow sound only from a context that a gesture has started.
for (const gesture of ["click", "keydown"]) {
  addEventListener(gesture, () => (audio ??= window.AudioContext && new AudioContext()));
}

export function announce(text) {
  const line = voice.appendChild(h("p", {}, text));
  setTimeout(() => line.remove(), SPOKEN_MS);
}

export function flagTab(alert) {
  if (elsewhere()) document.title = say("● {alert} – {title}", { alert, title });
}

export function alertTo(news) {
  flagTab(news);
  chime();
}

export function hush() {
  voice.replaceChildren();
  document.title = title;
}

function chime() {
  if (!audio) return;
  audio.resume();
  CHIME_HZ.forEach((frequency, index) => {
    const start = audio.currentTime + index * 0.18;
    const tone = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio, { gain: 0 });
    volume.gain.setValueAtTime(0, start);
    volume.gain.linearRampToValueAtTime(0.12, start + 0.02);
    volume.gain.exponentialRampToValueAtTime(0.001, start + 0.9);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.9);
  });
}
