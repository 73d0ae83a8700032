// The Patterns tab: what a network holds, a page at a time.

import { announce, attempt } from "../activity.js";
import { getPatterns, post } from "../api.js";
import { card, iconButton, input } from "../controls.js";
import { ask } from "../dialogs.js";
import { element, fill } from "../dom.js";
import { displayFor } from "../states/display.js";
import { Layer, layersOf } from "../states/layer.js";
import { counted, number } from "../wording.js";
import { AddPatterns } from "./add-patterns.js";

const PAGE_PATTERNS = 24;
const PAGE_NEURONS = 2 ** 20;

function pageSize({ shape, output_shape }) {
  const neurons = new Layer(shape).size + new Layer(output_shape ?? [1]).size;
  return Math.max(1, Math.min(PAGE_PATTERNS, Math.floor(PAGE_NEURONS / neurons)));
}

export function fetchPage(network, start) {
  return getPatterns(network.name, { start, count: pageSize(network) });
}

/** What to tell the user about the patterns that do not hold after a change. */
export function unstableNotes({ unstable }) {
  return unstable.length ? [`${counted(unstable.length, "pattern")} will not hold under this rule.`] : [];
}

export class PatternsTab {
  #refresh;
  #network;
  #start = 0;
  #adding = null;
  #gallery = element("ul.gallery");
  #hint = element("p");
  #first = input("number", {
    min: 1,
    "aria-label": "First pattern shown",
    onchange: () => this.#turnTo((this.#first.valueAsNumber || 1) - 1),
  });
  #extent = element("span.muted");
  #back = iconButton("back", "Previous page", () => this.#turnTo(this.#start - pageSize(this.#network)), "");
  #next = iconButton("forward", "Next page", () => this.#turnTo(this.#start + pageSize(this.#network)), "");
  #pager = element("div.row.pager", this.#first, this.#extent, this.#back, this.#next);
  element = element(
    "div.columns.to-top.patterns",
    card("Stored patterns", this.#pager, this.#hint, this.#gallery),
  );

  constructor(refresh) {
    this.#refresh = refresh;
  }

  async show(firstPage) {
    this.#network = firstPage.network;
    if (!this.#adding) {
      this.#adding = new AddPatterns(firstPage, (done, report) => this.#changed(done, report));
      this.element.prepend(this.#adding.element);
    }
    this.#adding.followRange(firstPage);
    const isGiven = this.#network.rule === "given";
    this.#adding.element.hidden = isGiven;
    this.element.classList.toggle("columns", !isGiven);
    if (this.#start >= this.#network.pattern_count) this.#start = 0;
    this.#showPage(this.#start ? await fetchPage(this.#network, this.#start) : firstPage);
  }

  #turnTo(place) {
    const start = this.#start = Math.max(0, Math.min(this.#network.pattern_count - 1, Math.floor(place)));
    attempt(async () => {
      const page = await fetchPage(this.#network, start);
      if (start === this.#start) this.#showPage(page);
    });
  }

  #showPage(page) {
    const { input, output } = layersOf(page);
    const unstable = new Set(page.unstable);
    const drawn = (layer, state, label) =>
      displayFor(layer, label, { small: true }).show(layer.read(state)).element;
    const items = page.labels.map((label, row) =>
      element(
        unstable.has(label) ? "li.unstable" : "li",
        { title: page.metadata?.[row] && JSON.stringify(page.metadata[row]) },
        element(
          "div.stack.tight",
          drawn(input, page.patterns[row], label),
          output && [element("h3", "Output"), drawn(output, page.outputs[row], `Output of ${label}`)],
          unstable.has(label) && element("span.badge.warning", "does not hold"),
        ),
        element(
          "div.row.apart",
          element("strong.clipped", { title: label }, label),
          iconButton("trash", `Forget ${label}`, () => this.#forget(label)),
        ),
      )
    );
    this.#gallery.classList.toggle("named", Boolean(input.names));
    fill(this.#gallery, items);

    const [total, end] = [page.network.pattern_count, this.#start + items.length];
    this.#pager.hidden = items.length === total;
    this.#first.value = this.#start + 1;
    fill(this.#extent, `to ${number(end)} of ${number(total)}`);
    this.#back.disabled = !this.#start;
    this.#next.disabled = end >= total;
    this.#hint.hidden = total > 0 && !unstable.size;
    this.#hint.className = total ? "note warning" : "placeholder";
    this.#hint.textContent = total
      ? "The network drifts away from the marked patterns. The dense rule holds every pattern."
      : page.network.rule === "given"
      ? "This network was given its weights, and has no patterns."
      : "Nothing is stored yet. Draw a pattern, or drop files.";
  }

  #forget(label) {
    ask({
      title: `Forget “${label}”?`,
      content: element("p", "Every pattern with this label is removed, and the rest are learnt again."),
      verb: "Forget",
      dangerous: true,
      act: async () => {
        await this.#changed(
          `Forgot “${label}”.`,
          await post(this.#network.name, "forget", { labels: [label] }),
        );
      },
    });
  }

  async #changed(done, report) {
    announce(done, [...report.notes ?? [], ...unstableNotes(report)]);
    await this.#refresh();
  }
}
