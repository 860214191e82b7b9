import { h } from "../dom.js";

export const image = ({ file, alt }) => h("img.picture", { src: file, alt });

export const sound = ({ file, alt }) =>
  h("audio", { src: file, controls: true, "aria-label": alt });

export const file = ({ file, alt }) => h("p", {}, h("a", { href: file, target: "_blank" }, alt));
