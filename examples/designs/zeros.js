// A table of digits, and a button for each possible count.
export default function zeros({ field }, { answer, clock, h }) {
  const tokens = h("p.hint");
  const digits = h("pre");
  digits.style.cssText = "margin: 0; font-size: 2rem; letter-spacing: 0.4em; text-align: center";
  const button = (_, count) =>
    h(
      "button.button",
      { type: "button", onclick: () => answer(count, { reaction: clock.shown }) },
      String(count),
    );
  const counts = h("div.picks", {}, Array.from({ length: field.high + 1 }, button));
  return {
    node: h("div.stack", {}, tokens, digits, h("p.prompt", {}, field.prompt), counts),
    drawsShow: true,
    follow({ facts }) {
      tokens.textContent = `Tokens so far: ${facts.tokens}`;
      digits.textContent = facts.rows.join("\n");
    },
  };
}
