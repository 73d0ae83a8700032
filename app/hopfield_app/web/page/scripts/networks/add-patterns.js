// Adds patterns to a network, by drawing or from files.

import { attempt } from "../activity.js";
import { getPatterns, post, upload } from "../api.js";
import { button, card, dropZone, field, icon, input } from "../controls.js";
import { element } from "../dom.js";
import { StateEditor } from "../states/editor.js";
import { kindOf, layersOf } from "../states/layer.js";
import { counted } from "../wording.js";
import { FileOptions, FILES_HINT, scaledToFit } from "./file-options.js";

export class AddPatterns {
  #name;
  #kind;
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
    this.#kind = kindOf(firstPage);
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

  /** Real values are drawn on the scale of those that are stored, which a store may have changed. */
  followRange(firstPage) {
    const { input, output } = layersOf(firstPage);
    this.#pattern = redrawn(this.#pattern, input, "New pattern");
    this.#output &&= redrawn(this.#output, output, "New output");
  }

  #clear() {
    for (const editor of [this.#pattern, this.#output]) editor?.set(editor.layer.emptyState());
    this.#label.value = "";
  }

  async #storeDrawing() {
    const drawing = this.#drawing();
    const report = await this.#send(drawing);
    // The user may have begun the next one meanwhile.
    if (JSON.stringify(drawing) === JSON.stringify(this.#drawing())) this.#clear();
    await this.#changed("Stored.", report);
  }

  async #storeFiles(files) {
    const options = { size: scaledToFit(this.#pattern.layer, files), ...this.#fileOptions.read() };
    const report = await this.#send(upload(files, options));
    await this.#changed(`Stored ${counted(files.length, "file")}.`, report);
  }

  #drawing() {
    return {
      patterns: [[...this.#pattern.state]],
      outputs: this.#output && [[...this.#output.state]],
      labels: this.#label.value ? [this.#label.value] : null,
    };
  }

  /** A store would make the network anew if someone had deleted it, so this asks for it first. */
  async #send(body) {
    if (kindOf(await getPatterns(this.#name, { count: 1 })) !== this.#kind) {
      throw new Error("Someone has made this network again, with other neurons. Reload the page.");
    }
    return await post(this.#name, "store", body);
  }
}

/** The editor, or one in its place that has the same drawing in another layer's ink. */
function redrawn(editor, layer, label) {
  const { ink, blank } = editor.layer;
  if (layer.names || (layer.ink === ink && layer.blank === blank)) return editor;
  const next = new StateEditor(layer, label);
  next.set(editor.state.map((value) => value === blank ? layer.blank : layer.ink));
  editor.element.replaceWith(next.element);
  return next;
}
