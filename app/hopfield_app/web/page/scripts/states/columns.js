// States whose neurons have names, such as the columns of a table. With `edit`, the user can change them.

import { input } from "../controls.js";
import { element } from "../dom.js";
import { number } from "../wording.js";

const PRESSED = { on: "true", off: "false", unknown: "mixed" };

/** A chip for each two-valued neuron. A click calls `edit(neuron)`. */
export class Chips {
  #chips;

  constructor(layer, label, edit = null) {
    this.#chips = layer.names.map((name, neuron) =>
      edit
        ? element("button.chip", { type: "button", onclick: () => edit(neuron) }, name)
        : element("span.chip", name)
    );
    this.element = element("div.chips", { role: "group", "aria-label": label }, this.#chips);
  }

  show(state, marked = new Set()) {
    this.#chips.forEach((chip, neuron) => {
      chip.title = chip.dataset.state = Number.isNaN(state[neuron])
        ? "unknown"
        : state[neuron]
        ? "on"
        : "off";
      chip.classList.toggle("marked", marked.has(neuron));
      if (chip.type === "button") chip.ariaPressed = PRESSED[chip.dataset.state];
    });
    return this;
  }
}

/** A number for each real neuron. Typing calls `edit(neuron, value)`, with NaN for an empty field. */
export class Values {
  #cells;

  constructor(layer, label, edit = null) {
    this.#cells = layer.names.map((_, neuron) => {
      const oninput = (event) => edit(neuron, event.target.valueAsNumber);
      return edit ? input("number", { step: "any", placeholder: "unknown", oninput }) : element("output");
    });
    const rows = layer.names.map((name, neuron) =>
      element("label", element("span.clipped", { title: name }, name), this.#cells[neuron])
    );
    this.element = element("div.values", { role: "group", "aria-label": label }, rows);
  }

  show(state, marked = new Set()) {
    this.#cells.forEach((cell, neuron) => {
      const value = state[neuron];
      if (cell.type === "output") cell.value = Number.isNaN(value) ? "unknown" : number(value);
      else cell.value = Number.isNaN(value) ? "" : Number(value.toPrecision(6));
      cell.parentElement.classList.toggle("marked", marked.has(neuron));
    });
    return this;
  }
}
