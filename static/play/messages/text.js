import { h } from "../dom.js";
import { say } from "../wording.js";

export const note = ({ text }) => h("p.note", {}, text);

/** The only markup that the page takes in: the researcher's text, which the server has sanitised. */
export function page({ html }) {
  const node = h("div.prose");
  node.innerHTML = html;
  return node;
}

export function said({ speaker, words: spoken, aside, private: secret }) {
  return h(
    `div.said${speaker === say("You") ? ".own" : ""}${secret ? ".private" : ""}`,
    {},
    h("p.speaker", {}, h("strong", {}, speaker), aside && ` · ${aside}`),
    spoken && h("p.words", {}, spoken),
  );
}
