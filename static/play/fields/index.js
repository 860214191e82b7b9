// How each kind of field is answered. A new kind is one function, listed here, that takes the field
// and a context and returns a widget.
//
// The context:
//   answer(value)     send this value
//   live              the ask is re-issued after each answer, as in a chat
//   nested            the field is part of a form
//   checklist         that form has only yes-or-no fields, so each gets one line
//   survey            the ask is a survey, where a short range of integers is a scale
//   draw(field, ctx)  the widget for another field
// The widget:
//   node              what to show; it fires a bubbling "input" event when its value changes
//   read()            the value to send, and to keep as a draft
//   write(value)      show a draft
//   missing()         optional: why there is nothing to send yet
//   blame(message)    optional: mark the control that is wrong, and return the message to show
//   finish(value, ask)  optional: the value for the ask that it goes to, which may be a later one
//   actions           optional: buttons in place of "Confirm"

import { h } from "../dom.js";
import { say } from "../wording.js";
import { boolean, proceed } from "./buttons.js";
import { choice } from "./choice.js";
import { form } from "./form.js";
import { date, ranking, several } from "./lists.js";
import { number } from "./number.js";
import { text } from "./text.js";

const KINDS = {
  amount: number,
  boolean,
  choice,
  continue: proceed,
  date,
  form,
  integer: number,
  ranking,
  several,
  text,
};

function unknown() {
  return {
    node: h("p.error", {}, say("This page cannot show the question. Please tell the researcher.")),
    read: () => null,
    write() {},
    actions: [],
  };
}

export function drawField(field, context) {
  return (KINDS[field.kind] ?? unknown)(field, { ...context, draw: drawField });
}
