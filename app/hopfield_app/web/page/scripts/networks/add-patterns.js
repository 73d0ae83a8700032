// Adds patterns to a network, by drawing or from files.

import { attempt } from "../activity.js";
import { post, upload } from "../api.js";
import { button, card, dropZone, field, icon, input } from "../controls.js";
import { element } from "../dom.js";
import { StateEditor } from "../states/editor.js";
import { layersOf } from "../states/layer.js";
import { counted } from "../wording.js";
import { FileOptions, FILES_HINT, scaledToFit } from "./file-options.js";

export class AddPatterns {
  #name;
  #changed;
  #pattern;
  #output;
  #label = input("text", {
    placeholder: "optional",
    onkeydown: (event) => event.key === "Enter" && this.#store.click(),
  });
  #store = button(".primary", [icon("plus"), "Store"], (own) => attempt(() => this.#storeDrawing(), own));
  #fileOptions = new FileOptions();

  /** `changed(text, report)` is called after each store. */
  constructor(firstPage, changed) {
    const { input, output } = layersOf(firstPage);
    [this.#name, this.#changed] = [firstPage.network.name, changed];
    this.#pattern = new StateEditor(input, "New pattern");
    this.#output = output && new StateEditor(output, "New output");
    this.element = card(
      "Add a pattern",
      element("div.row", button(".quiet", "Clear", () => this.#clear()), this.#store),
      this.#pattern.element,
      output && [element("h3", "Its output"), this.#output.element],
      field("Label", this.#label),
      dropZone("Drop pictures or tables", FILES_HINT, (files) => attempt(() => this.#storeFiles(files))),
      this.#fileOptions.element,
    );
  }

  #clear() {
    for (const editor of [this.#pattern, this.#output]) editor?.set(editor.layer.emptyState());
    this.#label.value = "";
  }

  async #storeDrawing() {
    const report = await post(this.#name, "store", {
      patterns: [this.#pattern.state],
      outputs: this.#output && [this.#output.state],
      labels: this.#label.value ? [this.#label.value] : null,
    });
    this.#clear();
    await this.#changed("Stored.", report);
  }

  async #storeFiles(files) {
    const options = { size: scaledToFit(this.#pattern.layer, files), ...this.#fileOptions.read() };
    const report = await post(this.#name, "store", upload(files, options));
    await this.#changed(`Stored ${counted(files.length, "file")}.`, report);
  }
}
