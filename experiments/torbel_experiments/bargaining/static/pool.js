// The bargaining pool, as steppers for what one takes and as an offer to accept.

import { h, newId, write } from "../../play/dom.js";
import { pictures } from "../../play/pictures.js";
import { say } from "../../play/wording.js";

export const KINDS = ["books", "hats", "balls"];

export const byKind = (count) =>
  Object.fromEntries(KINDS.map((kind, index) => [kind, count(kind, index)]));

const worth = (take, values) => KINDS.reduce((sum, kind) => sum + take[kind] * values[kind], 0);

/** `read` gives the counts taken. The pool is the first message that the ask shows. */
export function steppers({ show: [{ rows }], facts: { pool, values } }, legend) {
  let take = byKind(() => 0);
  const score = h("strong");
  const parts = KINDS.map((kind, index) => stepper(rows[index], (by) => step(kind, by)));
  const node = h(
    "fieldset.take",
    {},
    h("legend", {}, legend),
    h(
      "div.steppers",
      {},
      parts.map((part) => part.node),
    ),
    h("p.worth", { role: "status" }, say("Worth to you"), " ", score),
  );

  function step(kind, by) {
    const count = take[kind] + by;
    if (count < 0 || count > pool[kind]) return;
    set({ ...take, [kind]: count });
    node.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function set(counts) {
    take = byKind((kind) => counts?.[kind] ?? 0);
    KINDS.forEach((kind, index) => parts[index].show(take[kind], pool[kind]));
    write(
      score,
      say("{points} of {most} points", { points: worth(take, values), most: worth(pool, values) }),
    );
  }

  set(null);
  return { node, read: () => take, write: set };
}

function stepper([picture, name, count, value], step) {
  const button = (sign, label, by) =>
    h("button.button", { type: "button", "aria-label": label, onclick: () => step(by) }, sign);
  const [fewer, more] = [
    button("−", say("{name}: take one fewer", { name }), -1),
    button("+", say("{name}: take one more", { name }), 1),
  ];
  const [drawn, taken] = [pictures(picture, Number(count)), h("output")];
  const label = h("p", { id: newId() }, h("strong", {}, name), " ", h("span.hint", {}, value));
  const controls = h("div.controls", {}, fewer, taken, more);
  return {
    node: h("div.stepper", { role: "group", "aria-labelledby": label.id }, label, drawn, controls),
    show(number, most) {
      write(taken, say("{step} of {total}", { step: number, total: most }));
      [...drawn.children].forEach((each, index) => each.classList.toggle("left", index >= number));
      fewer.setAttribute("aria-disabled", number === 0);
      more.setAttribute("aria-disabled", number === most);
    },
  };
}

/** The partner's standing offer. `button(take)` makes the button that accepts it. */
export function offerPanel({ title, rows, offered }, { pool, values }, button) {
  const take = byKind((_, index) => Number(offered[index]));
  const some = rows.filter(([, , count]) => Number(count));
  const drawn = some.map(([picture, name, count]) =>
    h(
      "li",
      {},
      pictures(picture, Number(count)),
      h("span.hint", {}, say("{name}: {count}", { name, count })),
    ),
  );
  const points = say("{points} of {most} points", {
    points: worth(take, values),
    most: worth(pool, values),
  });
  return h(
    "div.offer",
    {},
    h("h3", {}, title),
    some.length ? h("ul", {}, drawn) : h("p", {}, say("Nothing")),
    h("p.worth", {}, say("Worth to you"), " ", h("strong", {}, points)),
    button(take),
  );
}
