// The page's own wording, in the study's language. The server brings the catalogue with the page.
// What a study or a game says arrives ready to show.

const catalogue = JSON.parse(document.getElementById("wording")?.textContent ?? "{}");

/** Takes entries in a treatment's own words. */
export const reword = (entries) => Object.assign(catalogue, entries);

/** `say("{step} of {total}", { step: 2, total: 5 })`. The text is the catalogue's key. */
export const say = (text, values) =>
  (catalogue[text] ?? text).replace(/\{(\w+)\}/g, (_, name) => values[name]);
