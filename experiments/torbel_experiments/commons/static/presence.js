// Whether a person is at the board. The page answers for someone who is only watching, so it must
// stop once they have gone: the server then counts missed asks, as in any game.

const DOUBT_MS = 60_000;
const GONE_MS = 90_000;
let lastSign = performance.now();

for (const sign of ["pointermove", "pointerdown", "keydown", "wheel", "focusin"]) {
  const note = ({ isTrusted, type, target }) => {
    // The page moves the focus to cards by itself.
    if (isTrusted && !(type === "focusin" && target.matches("section"))) {
      lastSign = performance.now();
    }
  };
  addEventListener(sign, note, { capture: true, passive: true });
}

// A chat can end in mid-sentence, and the rest of it must not become keys for the board.
const TYPING_MS = 1500;
let lastTyped = -Infinity;
export const isTyping = () => performance.now() - lastTyped < TYPING_MS;

function noteTyping({ key, target }) {
  if (!key || key === "Escape" || key === "Tab") lastTyped = -Infinity;
  else if (isTyping() || target.matches("textarea, [type=text]")) lastTyped = performance.now();
}
addEventListener("keydown", noteTyping, { capture: true });
addEventListener("pointerdown", noteTyping, { capture: true });

export const inDoubt = () => performance.now() - lastSign > DOUBT_MS;
export const isWatching = () => !document.hidden && performance.now() - lastSign < GONE_MS;
