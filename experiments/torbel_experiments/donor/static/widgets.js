import { fill, h } from "../../play/dom.js";
import { WIDGETS } from "../../play/widgets.js";

/** A donor's action, and then its amount, with a preview of what that action would do. */
function donation({ field }, { draw }) {
  const action = draw({ ...field.fields.action, prompt: field.prompt }, {});
  const slot = h("div");
  let amount = null;

  // Drawn afresh, so that an amount meant as a gift never becomes a punishment.
  function offerAmount() {
    const [mine, gain, loss] = field.fields.amount.preview;
    const theirs = { give: gain, punish: loss }[action.read()];
    amount = theirs && draw({ ...field.fields.amount, preview: [mine, theirs] }, {});
    fill(slot, amount?.node);
    slot.hidden = !amount;
  }
  action.node.addEventListener("input", offerAmount);

  return {
    node: h("div.stack.parts", {}, action.node, slot),
    read: () => ({ action: action.read(), amount: amount ? amount.read() : "0" }),
    write(draft) {
      action.write(draft?.action);
      offerAmount();
      amount?.write(draft.amount);
    },
    missing: () => action.missing() || amount?.missing?.(),
    blame(message) {
      const problem = message.replace(/^(action|amount): /, "");
      return (amount ?? action).blame?.(problem) ?? problem;
    },
  };
}

WIDGETS.set("donation", donation);
