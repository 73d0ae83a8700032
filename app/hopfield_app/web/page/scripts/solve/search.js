// Shows one solve: the best value as it improves, and then the solution.

import { Chart } from "../chart.js";
import { button, facts, icon } from "../controls.js";
import { element, fill } from "../dom.js";
import { Layer } from "../states/layer.js";
import { Picture } from "../states/picture.js";
import { number } from "../wording.js";

export class SearchDisplay {
  #started = performance.now();
  #history = [];
  #facts = element("div");
  #progress = element("progress", { "aria-label": "Search" });
  #chart = new Chart({ label: "seconds", from: 0 }, { label: "Best value" });
  #state = element("div.stack");
  element = element(
    "div.stack",
    this.#facts,
    this.#progress,
    element("div.solution", this.#chart.element, this.#state),
  );

  /** Takes a job's status. */
  showProgress({ state, done, total, best_value }) {
    const seconds = (performance.now() - this.#started) / 1000;
    if (best_value !== null && best_value !== this.#history.at(-1)?.[1]) {
      this.#history.push([seconds, best_value]);
    }
    if (done) this.#progress.value = done / total;
    this.#showBest(seconds, { State: state });
  }

  showStopped() {
    this.#progress.hidden = true;
    this.#showBest((performance.now() - this.#started) / 1000, { State: "stopped" });
  }

  showSolution(solution, shape = [solution.state.length]) {
    const { state, history, seconds, hits, runs } = solution;
    this.#history = history;
    this.#progress.hidden = true;
    this.#showBest(seconds, { "Runs that reached it": `${number(hits)} of ${number(runs)}`, State: "done" });
    const layer = new Layer(shape);
    const picture = new Picture(layer, "Best state").show(layer.read(state));
    fill(this.#state, picture.element, button("", [icon("download"), "Save as JSON"], () => save(solution)));
  }

  #showBest(seconds, more) {
    const best = this.#history.at(-1)?.[1];
    const shown = {
      "Best value": best === undefined ? "…" : number(best),
      Seconds: seconds.toFixed(1),
      ...more,
    };
    fill(this.#facts, facts(shown, ".large"));
    if (best === undefined) return;
    // Each value holds until the next is found.
    const steps = this.#history.flatMap(([from, value], index) => {
      return [[from, value], [this.#history[index + 1]?.[0] ?? seconds, value]];
    });
    this.#chart.show({ points: steps });
    this.#chart.mark(this.#history.at(-1));
  }
}

function save(solution) {
  const href = URL.createObjectURL(new Blob([JSON.stringify(solution)], { type: "application/json" }));
  element("a", { href, download: "solution.json" }).click();
  URL.revokeObjectURL(href);
}
