// The options that say how uploaded files are read. They are those of `hopfield store`.

import { checkbox, field, input, select } from "../controls.js";
import { element } from "../dom.js";

export const FILES_HINT = "Pictures, CSV, text, workbooks, JSON, .npy, .npz or .mat";

export class FileOptions {
  #fields = {
    size: input("text", { placeholder: "32x32" }),
    threshold: input("number", { step: "any" }),
    label: input("text"),
    columns: input("text", { placeholder: "a,b or a:z" }),
    array: input("text"),
    outputs: input("text", { placeholder: "for pairs: a,b" }),
    layout: select({ "": "as it fits", rows: "rows", columns: "columns", grids: "grids" }),
    header: select({ "": "as it looks", true: "yes", false: "no" }),
    decimal: select({ "": "as it looks", point: "point", comma: "comma" }),
  };
  #crop = input("checkbox");

  constructor({ forProbes = false } = {}) {
    const { size, threshold, label, columns, array, outputs, layout, header, decimal } = this.#fields;
    const fields = element(
      "div.fields",
      field("Scale to (--size)", size),
      field("On from (--threshold)", threshold),
      field("Label column", label),
      field("Neuron columns", columns),
      !forProbes && field("Output columns", outputs),
      field("Array or sheet", array),
      field("Layout", layout),
      field("Header", header),
      field("Decimal mark", decimal),
      checkbox("Crop to the ink", this.#crop),
    );
    this.element = element("details", element("summary", "How to read the files"), fields);
  }

  read() {
    const given = Object.entries(this.#fields).filter(([, control]) => control.value);
    return {
      ...Object.fromEntries(given.map(([name, control]) => [name, control.value])),
      crop: this.#crop.checked,
    };
  }
}

/** The `size` option that scales these files to a layer, if both are pictures. */
export function scaledToFit({ isPicture, columns, rows }, files) {
  return isPicture && files.every((file) => file.type.startsWith("image/"))
    ? `${columns}x${rows}`
    : undefined;
}
