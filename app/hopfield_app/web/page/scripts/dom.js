// Builds elements. Strings only ever become text nodes, so no name or label can turn into markup.

/** `element("p.muted", {title: "Hi"}, "text", child)`. The properties may be left out. */
export function element(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElement(tag), classes, rest);
}

export function svgElement(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

function filled(node, classes, rest) {
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else setAttribute(node, name, value);
  }
  return fill(node, rest);
}

/** Replaces a node's children. Lists are flattened, and all that is false or empty is left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** `true` sets an attribute that has no value, and `false`, null or undefined removes it. */
export function setAttribute(node, name, value) {
  if (value === false || value === null || value === undefined) node.removeAttribute(name);
  else node.setAttribute(name, value === true ? "" : value);
}
