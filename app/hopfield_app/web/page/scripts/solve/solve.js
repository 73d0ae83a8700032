// The Solve view: choose a problem, and run it as a job.

import { attempt } from "../activity.js";
import { deleteJob, jobResult, jobStatus, submitSolve, upload } from "../api.js";
import { button, card, checkbox, dropZone, field, icon, input, select } from "../controls.js";
import { element, fill } from "../dom.js";
import { SAMPLES } from "./samples.js";
import { SearchDisplay } from "./search.js";

const FORMATS = { "": "from the file", maxcut: "maxcut", biqmac: "biqmac", qubo: "qubo", mtx: "mtx" };
const POLL_MILLISECONDS = 120;

export class SolveView {
  // A sample, or a file.
  #chosen;
  #stopping = false;
  #samples = new Map(SAMPLES.map((sample) => {
    const content = [sample.title, element("span.small.muted", sample.about)];
    return [sample, button("", content, () => this.#choose(sample))];
  }));
  #seconds = input("number", { min: 0, step: "any", value: 3 });
  #format = select(FORMATS);
  #maximize = input("checkbox");
  #fileName = element("p.note");
  #fileFields = element(
    "div.stack",
    this.#fileName,
    element("div.fields", field("Format", this.#format), checkbox("Maximise", this.#maximize)),
  );
  #stop = button("", "Stop", () => (this.#stopping = true));
  #search = element("div.stack", element("p.placeholder", "Press Solve to watch the best value improve."));

  constructor() {
    const solve = button(".primary", [icon("play"), "Solve"], (own) => attempt(() => this.#solve(), own));
    const hint = "Gset, Biq Mac, qbsolv or Matrix Market";
    const problem = card(
      "Problem",
      solve,
      element("div.problems.stack.tight", [...this.#samples.values()]),
      dropZone("Drop a problem file", hint, ([file]) => this.#choose(file), { multiple: false }),
      this.#fileFields,
      field("Time limit, in seconds", this.#seconds),
    );
    const about =
      "A network that is slowly cooled settles in a low energy, and so solves Max-Cut, QUBO and Ising problems.";
    this.element = element(
      "div.stack",
      element("header", element("h1", "Solve"), element("p.muted", about)),
      element("div.columns", problem, card("Search", this.#stop, this.#search)),
    );
    this.#stop.hidden = true;
    this.#choose(SAMPLES[0]);
  }

  #choose(chosen) {
    this.#chosen = chosen;
    for (const [sample, choice] of this.#samples) choice.ariaPressed = String(sample === chosen);
    this.#fileFields.hidden = !(chosen instanceof File);
    fill(this.#fileName, chosen.name);
  }

  async #solve() {
    const chosen = this.#chosen;
    const time_limit = this.#seconds.value ? this.#seconds.valueAsNumber : undefined;
    const { id } = await submitSolve(
      chosen instanceof File
        ? upload([chosen], { time_limit, format: this.#format.value, maximize: this.#maximize.checked })
        : { problem: chosen.problem(), time_limit },
    );
    const display = new SearchDisplay();
    fill(this.#search, element("h3.clipped", chosen.title ?? chosen.name), display.element);
    this.#search.scrollIntoView({ block: "nearest" });
    this.#stopping = this.#stop.hidden = false;
    try {
      await this.#follow(id, display);
      if (this.#stopping) display.showStopped();
      else display.showSolution(await jobResult(id), chosen.shape);
    } catch (error) {
      display.showStopped();
      throw error;
    } finally {
      this.#stop.hidden = true;
      await deleteJob(id);
    }
  }

  async #follow(id, display) {
    while (!this.#stopping) {
      const status = await jobStatus(id);
      if (!["queued", "running"].includes(status.state)) return;
      display.showProgress(status);
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
  }
}
