// Numbers for previews and sliders only. The server reads what was typed, and has the last word.

const PLAIN = /^[+-]?(\d+[.,]?\d*|[.,]\d+)$/;
const GROUPED = /^[+-]?\d{1,3}(,\d{3})+\.\d+$/;
const GROUPED_BY_POINTS = /^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$/;
const MAYBE_THOUSANDS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const DIGIT = /\p{Nd}/u;
const SIGNS = { "\uff0e": ".", "\uff0c": ",", "\uff0d": "-", "−": "-" };

const local = (number, style) => number.toLocaleString(document.documentElement.lang, style);
const decimalMark = () => local(0.5)[1];

export const tidy = (number) =>
  local(Number(number) || 0, { maximumFractionDigits: 2 }).replace("-", "−");
export const rounded = (number, places) => Math.round(number * 10 ** places) / 10 ** places;

/** A number as a person would type it: with their decimal mark, and no thousands separator. */
export const typeable = (number) => String(number).replace(".", decimalMark());

/** As the server's `read_number`. NaN for what that refuses. */
export function readNumber(text) {
  const typed = [...text.trim()].map(ascii).join("");
  if (MAYBE_THOUSANDS.test(typed)) return NaN;
  if (GROUPED_BY_POINTS.test(typed) && decimalMark() === ",") {
    return Number(typed.replaceAll(".", "").replace(",", "."));
  }
  if (GROUPED.test(typed)) return Number(typed.replaceAll(",", ""));
  return PLAIN.test(typed) ? Number(typed.replace(",", ".")) : NaN;
}

// Unicode keeps each script's digits in a run from 0 to 9.
function ascii(character) {
  if (!DIGIT.test(character)) return SIGNS[character] ?? character;
  let below = 0;
  while (DIGIT.test(String.fromCodePoint(character.codePointAt(0) - below - 1))) below++;
  return below % 10;
}
