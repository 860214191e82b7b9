// The participant's own page, standing still in a frame. The panel around it sends what to draw.

import { parseFrame } from "../play/frames.js";
import { forgetAll } from "../play/memory.js";
import { Page } from "../play/page.js";
import { reword } from "../play/wording.js";

const catalogue = { ...reword({}) };
const timers = [];
let drawn = { json: "", ask: "" };

// No countdown runs, and no timer outlasts the page that set it.
performance.now = () => 0;
const repeat = setInterval;
window.setInterval = (...given) => timers[timers.push(repeat(...given)) - 1];

// A page takes the focus for each new ask. Here, that would take it from someone who is typing.
for (const name of ["focus", "scrollIntoView"]) {
  const usual = HTMLElement.prototype[name];
  HTMLElement.prototype[name] = function (options) {
    if (document.hasFocus()) usual.call(this, options);
  };
}

function draw(json) {
  const { wording, title, ...view } = parseFrame(json);
  const ask = view.asks[0]?.id;
  const top = ask === drawn.ask ? scrollY : 0;
  timers.splice(0).forEach((timer) => clearInterval(timer));
  forgetAll();
  reword({ ...catalogue, ...wording });
  document.documentElement.removeAttribute("style");
  document.title = title;

  const message = "This is only a sample. To go on, choose “Play it with bots”.";
  const nothing = () => {};
  const page = new Page(document.getElementById("page"), {
    answer: (id) => setTimeout(() => page.asks.refused({ ask: id, message })),
    back: nothing,
    draft: nothing,
    quote: nothing,
    withdraw: nothing,
  });
  page.update(view);
  page.leave.opener.inert = true;
  scrollTo(0, top);
  drawn = { json, ask };
}

addEventListener("message", ({ origin, source, data }) => {
  const frame = origin === location.origin && source === parent && data?.frame;
  if (frame && frame !== drawn.json) draw(frame);
});
