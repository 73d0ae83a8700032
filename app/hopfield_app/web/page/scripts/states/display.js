// Chooses how to show a state.

import { element } from "../dom.js";
import { Chips, Values } from "./columns.js";
import { Picture } from "./picture.js";

/** Something with an `element`, and `show(state, marked)`. */
export function displayFor(layer, label, options) {
  if (!layer.names) return new Picture(layer, label, options);
  return layer.real ? new Values(layer, label) : new Chips(layer, label);
}

/** A tiny picture of a pattern as the API gives it, to stand beside its label. Named columns have none. */
export function thumbnail(layer, pattern) {
  if (layer.names) return null;
  const picture = new Picture(layer, "", { small: true }).show(layer.read(pattern));
  return element("div.thumbnail", { "aria-hidden": "true" }, picture.element);
}
