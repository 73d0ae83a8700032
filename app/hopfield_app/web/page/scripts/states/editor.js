// A state that the user can change, with the tools that suit its layer.

import { input } from "../controls.js";
import { element } from "../dom.js";
import { Chips, Values } from "./columns.js";
import { listenForStrokes } from "./drawing.js";
import { Picture } from "./picture.js";

// A stroke is about this many times narrower than the picture.
const STROKES_ACROSS = 12;
let editors = 0;

export class StateEditor {
  #display;
  #cursor = null;
  #paint;

  /** A probe `mayBeUnknown` in places, and a pattern may not. */
  constructor(layer, label, { mayBeUnknown = false } = {}) {
    this.layer = layer;
    const help = layer.names ? this.#forColumns(label, mayBeUnknown) : this.#forPicture(label, mayBeUnknown);
    this.element = element("div.stack", this.#display.element, help);
    this.set(layer.emptyState());
  }

  set(state) {
    this.state = [...state];
    this.#show();
  }

  #show() {
    this.#display.show(this.state);
    if (this.#cursor) this.#display.outline(this.#cursor);
  }

  #forColumns(label, mayBeUnknown) {
    if (this.layer.real) {
      this.#display = new Values(this.layer, label, (neuron, value) => (this.state[neuron] = value));
      return mayBeUnknown && element("p.small.muted", "An empty field is unknown.");
    }
    this.#display = new Chips(this.layer, label, (neuron) => {
      const value = this.state[neuron];
      this.state[neuron] = value === 0 ? 1 : value === 1 && mayBeUnknown ? NaN : 0;
      this.#show();
    });
    return mayBeUnknown && element("p.small.muted", "A click turns a column on, then unknown, then off.");
  }

  #forPicture(label, mayBeUnknown) {
    const { layer } = this;
    this.#display = new Picture(layer, label);
    listenForStrokes(this.#display.element, layer, (cells) => this.#stroke(cells), (cursor) => {
      this.#cursor = cursor;
      this.#show();
    });
    this.#paint = layer.ink;
    const name = `tool-${editors++}`;
    const tools = Object.entries({
      Draw: layer.ink,
      Erase: layer.blank,
      ...mayBeUnknown && { Unknown: NaN },
    });
    const choices = tools.map(([text, value], index) =>
      element("label", input("radio", { name, checked: !index, onchange: () => (this.#paint = value) }), text)
    );
    return element("div.segments", { role: "radiogroup", "aria-label": "Tool" }, choices);
  }

  #stroke(cells) {
    const { rows, columns, channels, isPicture } = this.layer;
    const width = isPicture ? Math.max(1, Math.floor(Math.min(rows, columns) / STROKES_ACROSS)) : 1;
    for (const { row, column } of cells) {
      const [top, left] = [row, column].map((middle) => middle - Math.floor((width - 1) / 2));
      const [from, to] = [Math.max(0, left), Math.min(columns, left + width)];
      for (let line = Math.max(0, top); line < Math.min(rows, top + width); line++) {
        this.state.fill(this.#paint, (line * columns + from) * channels, (line * columns + to) * channels);
      }
    }
    this.#show();
  }
}
