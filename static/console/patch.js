// Makes one element's content match another's. Nodes stay in place wherever they can, so focus,
// selection and scrolling survive. Anything marked data-keep is left alone while its id lasts,
// and a <details> stays as its reader left it.

export function patch(shown, fresh) {
  const spare = [...shown.childNodes];
  const nodes = [...fresh.childNodes].map((node) => {
    const at = spare.findIndex((old) => old.nodeName === node.nodeName && old.id === node.id);
    return at < 0 ? node : update(spare.splice(at, 1)[0], node);
  });
  for (const node of spare) node.remove();
  // Moving an element would take its focus away, so text makes way for it.
  let next = shown.firstChild;
  for (const node of nodes) {
    if (node.parentNode === shown && node.nodeType === Node.ELEMENT_NODE) {
      while (next !== node && next.nodeType === Node.TEXT_NODE) next = drop(next);
    }
    if (node === next) next = next.nextSibling;
    else shown.insertBefore(node, next);
  }
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function update(shown, fresh) {
  if (shown.nodeName === "DETAILS") fresh.open = shown.open;
  if (shown.isEqualNode(fresh)) return shown;
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    shown.data = fresh.data;
  } else if (!shown.hasAttribute("data-keep")) {
    for (const name of shown.getAttributeNames()) {
      if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
    patch(shown, fresh);
  }
  return shown;
}
