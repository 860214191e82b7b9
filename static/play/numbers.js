// Numbers for previews and sliders only. The server reads what was typed, and has the last word.

const PLAIN = /^[+-]?(\d+[.,]?\d*|[.,]\d+)$/;
const GROUPED = /^[+-]?\d{1,3}(,\d{3})+\.\d+$/;
const MAYBE_THOUSANDS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const language = document.documentElement.lang;
const figures = new Intl.NumberFormat(language, { maximumFractionDigits: 2 });

export const percent = new Intl.NumberFormat(language, { style: "percent" }).format;
export const tidy = (number) => figures.format(number || 0).replace("-", "−");
export const rounded = (number, places) => Math.round(number * 10 ** places) / 10 ** places;

/** NaN for what the server would not take as a number. */
export function readNumber(text) {
  const typed = text.normalize("NFKC").replace("−", "-").trim();
  if (GROUPED.test(typed)) return Number(typed.replaceAll(",", ""));
  return PLAIN.test(typed) && !MAYBE_THOUSANDS.test(typed) ? Number(typed.replace(",", ".")) : NaN;
}
