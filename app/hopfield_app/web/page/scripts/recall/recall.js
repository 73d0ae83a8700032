// The Recall tab: make a probe, damage it, and watch the network settle.

import { announce, attempt } from "../activity.js";
import { getPatterns, post, upload } from "../api.js";
import { button, card, checkbox, dropZone, icon, input } from "../controls.js";
import { element, fill } from "../dom.js";
import { FileOptions, scaledToFit } from "../networks/file-options.js";
import { withNoise, withPart } from "../states/damage.js";
import { displayFor, thumbnail } from "../states/display.js";
import { StateEditor } from "../states/editor.js";
import { layersOf } from "../states/layer.js";
import { RunOptions } from "./options.js";
import { Player } from "./player.js";
import { Timeline } from "./timeline.js";
import { verdict } from "./verdict.js";

const FIRST_NOISE = 0.2;
const ADDED_NOISE = 0.1;
const PART = 0.35;

export class RecallTab {
  #stored;
  #layers;
  #editor = null;
  #options = new RunOptions();
  #fileOptions = new FileOptions({ forProbes: true });
  #reverse = input("checkbox", { onchange: () => this.#startOver() });
  #reverseField = checkbox("Probe the outputs", this.#reverse);
  #strip = element("div.strip", { role: "group", "aria-label": "Start from a stored pattern" });
  #probe = element("div");
  #run = element("div.stack");

  constructor() {
    const recall = button(".primary", [icon("play"), "Recall"], (own) => attempt(() => this.#recall(), own));
    const drop = dropZone("Drop a probe", "A picture, or a table's first row", (files) => {
      attempt(() => this.#readProbe(files));
    }, { multiple: false });
    const fromFile = element(
      "details",
      element("summary", "From a file"),
      element("div.stack", drop, this.#fileOptions.element),
    );
    const controls = [this.#tools(), this.#options.element, this.#reverseField, fromFile];
    const cards = [card("Probe", recall, this.#probe, controls), card("Network", null, this.#run)];
    this.element = element("div.stack", this.#strip, element("div.columns", cards));
  }

  /** `stored` is the network's first page of patterns. */
  show(stored) {
    // The first pattern that there is becomes the probe.
    const isFirst = !this.#stored || (!this.#stored.labels.length && stored.labels.length);
    this.#stored = stored;
    this.#layers = layersOf(stored);
    this.#reverseField.hidden = !this.#layers.output;
    if (isFirst) this.#startOver();
    else this.#showChoices();
  }

  /** The layer that is probed, the other one if there is one, and the probed side of a page of patterns. */
  get #sides() {
    const { input, output } = this.#layers;
    return this.#reverse.checked
      ? { layer: output, other: input, statesOf: (stored) => stored.outputs }
      : { layer: input, other: output, statesOf: (stored) => stored.patterns };
  }

  #startOver() {
    const { layer, statesOf } = this.#sides;
    const [first] = statesOf(this.#stored);
    this.#editor = new StateEditor(layer, "Probe", { mayBeUnknown: true });
    if (first) {
      const state = layer.read(first);
      this.#editor.set(
        layer.names ? withPart(layer, state, NaN, PART) : withNoise(layer, state, FIRST_NOISE),
      );
    }
    fill(this.#probe, this.#editor.element);
    this.#showChoices();
  }

  #showChoices() {
    const { layer, statesOf } = this.#sides;
    const { network, labels } = this.#stored;
    this.#options.suit(network, layer);
    const choices = statesOf(this.#stored).map((state, row) => {
      const content = [thumbnail(layer, state), element("span.clipped", labels[row])];
      return button("", content, () => this.#editor.set(layer.read(state)));
    });
    fill(this.#strip, choices);
    const hint = labels.length || network.rule === "given"
      ? "Press Recall to watch the network settle from the probe, as its energy falls."
      : "This network has no patterns to recall yet. Add some under Patterns.";
    fill(this.#run, element("p.placeholder", hint));
  }

  #tools() {
    const tool = (text, change) =>
      button("", text, () => this.#editor.set(change(this.#editor.layer, this.#editor.state)));
    return element(
      "div.tools",
      tool("Add noise", (layer, state) => withNoise(layer, state, ADDED_NOISE)),
      tool("Erase part", (layer, state) => withPart(layer, state, layer.blank, PART)),
      tool("Hide part", (layer, state) => withPart(layer, state, NaN, PART)),
      tool("Clear", (layer) => layer.emptyState()),
    );
  }

  async #readProbe(files) {
    const { layer } = this.#sides;
    const editor = this.#editor;
    const options = { size: scaledToFit(layer, files), ...this.#fileOptions.read() };
    const body = upload(files, { ...options, reverse: this.#reverse.checked });
    const { probes, notes } = await post(this.#stored.network.name, "read", body);
    editor.set(layer.read(probes[0]));
    announce(`Read “${files[0].name}”.`, notes);
  }

  async #recall() {
    const { layer, other, statesOf } = this.#sides;
    const { name } = this.#stored.network;
    const probe = [...this.#editor.state];
    const shownBefore = this.#run.firstChild;
    const options = this.#options.read();
    const flipByFlip = Boolean(options.update) && options.update !== "sync";
    const body = { probes: [probe], reverse: this.#reverse.checked, trace: flipByFlip ? "flips" : true };
    const { results: [result] } = await post(name, "recall", { ...body, ...options });
    const pages = await Promise.all(
      result.nearest.map(({ index }) => getPatterns(name, { start: index, count: 1 })),
    );
    // A change of the network, or of the probed side, has cleared the card and made this answer stale.
    if (this.#run.firstChild !== shownBefore) return;

    const display = displayFor(layer, "State");
    const player = new Player(new Timeline(layer, probe, result, flipByFlip), display);
    const answerTitle = this.#reverse.checked ? "Input" : "Output";
    const answer = other && displayFor(other, answerTitle).show(other.read(result.output));
    const states = element(
      "div.stack",
      display.element,
      answer && [element("h3", answerTitle), answer.element],
    );
    const found = verdict(result, layer, pages.map((page) => statesOf(page)[0]), probe.some(Number.isNaN));
    fill(this.#run, element("div.run", states, found, player.element));
    // On a phone, the run lies below the probe.
    this.#run.scrollIntoView({ block: "nearest" });
    if (!matchMedia("(prefers-reduced-motion: reduce)").matches) player.play();
  }
}
