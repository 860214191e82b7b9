import { h, write } from "../dom.js";
import { inOrder } from "../frames.js";
import { readNumber, tidy } from "../numbers.js";
import { say } from "../wording.js";

export function form({ prompt, fields, total }, context) {
  const checklist = Object.values(fields).every(({ kind }) => kind === "boolean");
  const inner = { ...context, nested: true, checklist, survey: context.survey && !total };
  const parts = inOrder(fields).map(([key, field]) => [key, context.draw(field, inner), field]);
  const list = h(
    checklist ? "div.parts.checklist" : "div.stack.parts",
    {},
    parts.map(([, part]) => part.node),
  );
  const left = total && h("p.prompt", { role: "status" });
  function count() {
    const given = parts.reduce((sum, [, part]) => sum + (readNumber(part.read()) || 0), 0);
    write(
      left,
      say("Still to share: {left} of {total}", { left: tidy(total - given), total: tidy(total) }),
    );
  }
  if (left) list.addEventListener("input", count);
  return {
    node: h("fieldset", {}, h("legend.prompt", {}, prompt), list, left),
    read: () => Object.fromEntries(parts.map(([key, part]) => [key, part.read()])),
    write(draft) {
      parts.forEach(([key, part]) => part.write(draft?.[key] ?? null));
      if (left) count();
    },
    missing() {
      const [key, part] = parts.find(([, part]) => part.missing?.()) ?? [];
      return part && `${key}: ${part.missing()}`;
    },
    // A problem comes as "key: message", and the person knows that part only by its prompt.
    blame(message) {
      const [key, part, field] = parts.find(([key]) => message.startsWith(`${key}: `)) ?? [];
      if (!part) return message;
      const problem = message.slice(`${key}: `.length);
      return say("{part} – {problem}", {
        part: field.prompt,
        problem: part.blame?.(problem) ?? problem,
      });
    },
  };
}
