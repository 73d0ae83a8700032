// Plays a run over its energy curve, and then loops its cycle if it has one.

import { Chart } from "../chart.js";
import { icon, iconButton, input } from "../controls.js";
import { element, fill } from "../dom.js";
import { number } from "../wording.js";

// A step takes this long, unless the whole run would then take longer than LONGEST_MILLISECONDS.
const STEP_MILLISECONDS = { flip: 35, iteration: 600 };
const LONGEST_MILLISECONDS = 6000;
const CYCLE_MILLISECONDS = 450;

export class Player {
  #timeline;
  #display;
  #chart;
  #slider;
  #toggle = iconButton("play", "Play", () => this.#frame ? this.#pause() : this.play(), "");
  #position = element("output.small.muted", { "aria-live": "off", "aria-label": "Position" });
  #step = 0;
  #frame = null;

  constructor(timeline, display) {
    this.#timeline = timeline;
    this.#display = display;
    this.#chart = new Chart({ label: `${timeline.unit}s`, whole: true }, { label: "Energy" });
    this.#chart.show({ points: timeline.energies.map((energy, step) => [step, energy]) });
    const oninput = () => this.#jump(this.#slider.valueAsNumber);
    this.#slider = input("range", { min: 0, max: timeline.last, "aria-label": "Step", oninput });
    const controls = element(
      "div.row",
      iconButton("back", "Step back", () => this.#jump(this.#step - 1), ""),
      this.#toggle,
      iconButton("forward", "Step forward", () => this.#jump(this.#step + 1), ""),
      this.#slider,
      this.#position,
    );
    this.element = element("div.player.stack.tight", this.#chart.element, controls);
    this.#show(timeline.last);
  }

  play() {
    const { last, unit, cycle } = this.#timeline;
    const pace = Math.min(STEP_MILLISECONDS[unit], LONGEST_MILLISECONDS / last);
    const start = performance.now() - (this.#step === last ? 0 : this.#step * pace);
    let shown = null;
    const advance = () => {
      const elapsed = performance.now() - start;
      const step = Math.min(last, Math.floor(elapsed / pace));
      const turn = step === last ? Math.floor((elapsed - last * pace) / CYCLE_MILLISECONDS) : 0;
      if (step + turn !== shown) {
        if (step === last && cycle.length) this.#showCycle(turn % cycle.length);
        else this.#show(step);
      }
      shown = step + turn;
      const goesOn = this.element.isConnected && (step < last || cycle.length);
      this.#setFrame(goesOn ? requestAnimationFrame(advance) : null);
    };
    advance();
  }

  #pause() {
    cancelAnimationFrame(this.#frame);
    this.#setFrame(null);
  }

  #setFrame(frame) {
    if (!frame !== !this.#frame) {
      this.#toggle.title = this.#toggle.ariaLabel = frame ? "Pause" : "Play";
      fill(this.#toggle, icon(frame ? "pause" : "play"));
    }
    this.#frame = frame;
  }

  #jump(step) {
    this.#pause();
    this.#show(Math.max(0, Math.min(this.#timeline.last, step)));
  }

  #show(step) {
    const { last, unit, energies } = this.#timeline;
    const { state, marked, iteration } = this.#timeline.at(step);
    const within = unit === "flip" && iteration ? `, iteration ${iteration}` : "";
    this.#moveTo(step, `${unit} ${number(step)} of ${number(last)}${within} · E = ${number(energies[step])}`);
    this.#display.show(state, marked);
  }

  #showCycle(index) {
    const { last, cycle } = this.#timeline;
    this.#moveTo(last, `cycle: state ${index + 1} of ${cycle.length}`);
    this.#display.show(cycle[index]);
  }

  #moveTo(step, position) {
    this.#slider.value = this.#step = step;
    this.#slider.ariaValueText = this.#position.value = position;
    this.#chart.mark([step, this.#timeline.energies[step]]);
  }
}
