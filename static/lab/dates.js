// The server may stand anywhere. The computer that prints is in the lab, and knows its time zone.

for (const time of document.querySelectorAll("time")) {
  const format = new Intl.DateTimeFormat(time.closest("[lang]").lang, { dateStyle: "long" });
  time.textContent = format.format(new Date(time.dateTime));
}
