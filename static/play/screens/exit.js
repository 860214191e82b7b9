import { announce } from "../alerts.js";
import { h } from "../dom.js";
import { drawMessages } from "../messages/index.js";
import { say } from "../wording.js";

/** The last page: what the person is owed, and how to claim it. */
export function earnings({ heading, text, lines, total, code, return_url: url, submit, result }) {
  const line = (selector, label, sum) => h(selector, {}, h("dt", {}, label), h("dd", {}, sum));
  const receipt = [
    ...lines.map(([label, amount]) => line("div", label, amount)),
    total && line("div.total", say("Total"), total),
  ].filter(Boolean);
  return [
    h("h2.headline", {}, heading),
    text && h("p.muted", {}, text),
    result?.length > 0 &&
      h(
        "div.stack.result",
        {},
        h("h3.eyebrow", {}, say("How your game went")),
        drawMessages(result),
      ),
    receipt.length > 0 && h("dl.receipt", {}, receipt),
    code && completionCode(code),
    h(
      "div.actions",
      {},
      /^https?:\/\//i.test(url) &&
        h("a.button.primary.large", { href: url }, say("Finish and return")),
      submit && submission(submit),
      h("button.button", { type: "button", onclick: () => print() }, say("Print this page")),
    ),
  ];
}

/** MTurk takes a HIT only from the worker's own browser. */
function submission({ action, fields, label }) {
  const hidden = ([name, value]) => h("input", { type: "hidden", name, value });
  return h(
    "form",
    { method: "post", action },
    Object.entries(fields).map(hidden),
    h("button.button.primary.large", {}, label),
  );
}

function completionCode(code) {
  const text = h("code.code", {}, code);
  const button = h("button.button", { type: "button", onclick: copy }, say("Copy"));
  async function copy() {
    try {
      await navigator.clipboard.writeText(code);
      button.textContent = say("Copied");
      announce(say("Copied"));
    } catch {
      // Plain HTTP, as in a lab, has no clipboard: select the code, ready to be copied by hand.
      getSelection().selectAllChildren(text);
    }
  }
  return h(
    "div.field",
    {},
    h("h3.eyebrow", {}, say("Your completion code")),
    h("div.actions", {}, text, button),
  );
}
