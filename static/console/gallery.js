// Narrows the gallery to the cards in which each word of the filter begins a word.

const filter = document.getElementById("filter");
const wordsOf = (text) => text.toLowerCase().replace(/['’]/g, "").match(/[\p{L}\p{N}]+/gu) ?? [];

function narrow() {
  const wanted = wordsOf(filter.value);
  let found = 0;
  for (const offer of document.querySelectorAll(".offer")) {
    const words = wordsOf(offer.dataset.words);
    offer.hidden = !wanted.every((start) => words.some((word) => word.startsWith(start)));
    found += !offer.hidden;
  }
  const said = found ? `${found} found.` : "Nothing matches. Try fewer words.";
  document.getElementById("found").textContent = wanted.length ? said : "";
}

filter.addEventListener("input", narrow);
addEventListener("pageshow", narrow);
