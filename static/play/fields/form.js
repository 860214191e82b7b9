import { h } from "../dom.js";
import { inOrder } from "../frames.js";
import { say } from "../wording.js";

export function form({ prompt, fields }, context) {
  const checklist = Object.values(fields).every(({ kind }) => kind === "boolean");
  const inner = { ...context, nested: true, checklist };
  const parts = inOrder(fields).map(([key, field]) => [key, context.draw(field, inner), field]);
  const list = h(
    checklist ? "div.parts.checklist" : "div.stack.parts",
    {},
    parts.map(([, part]) => part.node),
  );
  return {
    node: h("fieldset", {}, h("legend.prompt", {}, prompt), list),
    read: () => Object.fromEntries(parts.map(([key, part]) => [key, part.read()])),
    write: (draft) => parts.forEach(([key, part]) => part.write(draft?.[key] ?? null)),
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
