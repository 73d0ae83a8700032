// A state as a grid of cells on a canvas.

import { element } from "../dom.js";
import { diverging, JUST_OFF, JUST_ON, OFF, ON, paintCells, UNKNOWN } from "./colours.js";

const LONGEST_SIDE_WITH_GAPS = 64;
const scratch = document.createElement("canvas");

export class Picture {
  #layer;
  #cell;
  #gap;

  /** A `small` picture has fewer pixels, and no gaps between its cells. */
  constructor(layer, label, { small = false } = {}) {
    const { rows, columns } = this.#layer = layer;
    const side = Math.max(rows, columns);
    const hasGaps = !small && side <= LONGEST_SIDE_WITH_GAPS && !(layer.real && layer.isPicture);
    this.#cell = Math.ceil((small ? 240 : 720) / side);
    this.#gap = hasGaps ? Math.ceil(this.#cell / 14) : 0;
    const size = { width: columns * this.#cell, height: rows * this.#cell };
    this.element = element("canvas.picture", { ...size, role: "img", "aria-label": label });
    this.element.style.setProperty("--aspect", columns / rows);
  }

  /** `marked` holds the neurons that have just changed. */
  show(state, marked = new Set()) {
    const { columns, channels, size } = this.#layer;
    const { width, height } = this.element;
    paintCells(scratch, columns, size / channels, (cell) => this.#colour(state, cell, marked));
    const context = this.element.getContext("2d");
    context.clearRect(0, 0, width, height);
    context.imageSmoothingEnabled = false;
    context.drawImage(scratch, 0, 0, width, height);
    for (let edge = 0; this.#gap && edge <= Math.max(width, height); edge += this.#cell) {
      context.clearRect(edge - this.#gap / 2, 0, this.#gap, height);
      context.clearRect(0, edge - this.#gap / 2, width, this.#gap);
    }
    return this;
  }

  /** Outlines the cell that the keyboard is at. */
  outline({ row, column }) {
    const context = this.element.getContext("2d");
    Object.assign(context, { strokeStyle: `rgb(${JUST_ON.slice(0, 3)})`, lineWidth: 6 });
    context.strokeRect(column * this.#cell, row * this.#cell, this.#cell, this.#cell);
  }

  #colour(state, cell, marked) {
    const { real, isPicture, channels, low, high } = this.#layer;
    const value = state[cell * channels];
    if (Number.isNaN(value)) return UNKNOWN;
    if (!real) return marked.has(cell) ? (value ? JUST_ON : JUST_OFF) : value ? ON : OFF;
    if (!isPicture) return value ? diverging(value / Math.max(-low, high)) : OFF;
    const level = (channel) => 255 * (state[cell * channels + channel % channels] - low) / (high - low);
    return [level(0), level(1), level(2), 255];
  }
}
