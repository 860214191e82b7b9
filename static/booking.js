// The page before an appointment: times in the reader's own zone, and a countdown to being let in.

const language = document.documentElement.lang;
const parts = {
  weekday: "long",
  day: "numeric",
  month: "long",
  hour: "numeric",
  minute: "2-digit",
};
const format = new Intl.DateTimeFormat(language, { ...parts, timeZoneName: "short" });
for (const time of document.querySelectorAll("time")) {
  time.textContent = format.format(new Date(time.dateTime));
}

const timer = document.querySelector("[data-seconds]");
// From the server's seconds, since the device's clock may be wrong. Unlike performance.now(), the
// date goes on while a laptop sleeps.
const opens = timer && Date.now() + timer.dataset.seconds * 1000;
const inDays = new Intl.NumberFormat(language, { style: "unit", unit: "day", unitDisplay: "long" });

function tick() {
  const left = Math.ceil((opens - Date.now()) / 1000);
  if (left <= 0) return enter();
  const days = Math.floor(left / 86400);
  const clock = new Date(left * 1000).toISOString().slice(11, 19);
  timer.textContent = days ? `${inDays.format(days)}, ${clock}` : clock;
  setTimeout(tick, 250);
}

/** A reload while the server is out of reach would leave them on the browser's error page. */
async function enter() {
  const reply = await fetch(location.pathname, { method: "HEAD" }).catch(() => null);
  if (reply?.status < 500) location.replace(location.pathname);
  else setTimeout(enter, 2000);
}

if (timer) tick();
