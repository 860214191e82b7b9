// That a person pasted, or left the page, during an ask. Never what they pasted or where they went.

import { recall, remember } from "./memory.js";

/** `view()` gives the page's present view, whose `signals` says that the person consented. */
export function watchSignals(view, send) {
  let sent = recall("signals") ?? [];

  function flag(signal, concerns) {
    const { signals, stage, asks } = view();
    if (!signals || stage !== "play") return;
    sent = sent.filter((each) => asks.some(({ id }) => id === each.ask));
    for (const { id } of asks.filter(concerns)) {
      if (sent.some((each) => each.ask === id && each.signal === signal)) continue;
      sent.push({ ask: id, signal });
      send({ type: "signal", ask: id, signal });
    }
    remember("signals", sent);
  }

  addEventListener("paste", ({ target }) =>
    flag("paste", ({ id }) => id === target.closest?.("[data-ask]")?.dataset.ask),
  );
  // Not "visibilitychange", which a refresh fires too.
  addEventListener("blur", () => flag("blur", () => true));
}
