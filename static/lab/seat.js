// Keeps a seat's page current: it reports to the server, and loads afresh when the seat changes
// hands.
(() => {
  const EVERY_MS = 1500;
  const PATIENCE_MS = 8000;
  const { watch, version } = document.currentScript.dataset;

  function show(id, shown) {
    document.getElementById(id)?.toggleAttribute("hidden", !shown);
  }

  function loadAfresh() {
    document.body.hidden = true;
    try {
      sessionStorage.clear(); // The last person's drafts.
    } finally {
      location.reload();
    }
  }

  async function report() {
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(), PATIENCE_MS);
    try {
      const response = await fetch(watch, { method: "POST", signal: stop.signal });
      if (response.status === 404) return loadAfresh();
      const now = await response.json();
      if (now.version !== version) return loadAfresh();
      show("seat-offline", false);
      show("seat-cookies", !now.cookies);
    } catch {
      show("seat-offline", true);
    } finally {
      clearTimeout(timer);
    }
    setTimeout(report, EVERY_MS);
  }

  addEventListener("DOMContentLoaded", report);
  // Back may bring an earlier person's page out of the browser's memory.
  addEventListener("pageshow", (event) => event.persisted && loadAfresh());
})();
