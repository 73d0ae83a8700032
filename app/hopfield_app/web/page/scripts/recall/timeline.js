// A traced run as steps that can be shown in any order. Step 0 is the probe.

// A flip stays marked for this many steps, so that the eye can catch it.
const MARKED_FLIPS = 4;

export class Timeline {
  #states;
  #probe;
  #flips;
  #flipsAfter = [];

  /** With `flipByFlip` a step is one neuron's flip, and otherwise a whole iteration. */
  constructor(layer, probe, { trace, cycle }, flipByFlip) {
    this.#probe = probe;
    this.#states = trace.states.map((state) => layer.read(state));
    this.#flips = flipByFlip ? trace.flips : null;
    for (const count of trace.flip_counts ?? []) {
      this.#flipsAfter.push((this.#flipsAfter.at(-1) ?? 0) + count);
    }
    this.unit = this.#flips ? "flip" : "iteration";
    this.energies = this.#flips ? [trace.energies[0], ...trace.flip_energies] : trace.energies;
    this.last = this.energies.length - 1;
    this.cycle = cycle?.map((state) => layer.read(state)) ?? [];
  }

  /** The `state` after a step, the neurons `marked` as just changed, and the step's `iteration`. */
  at(step) {
    if (step === 0 && this.last) return { state: this.#probe, iteration: 0 };
    const iteration = this.#flips ? this.#flipsAfter.findIndex((count) => count >= step) : step;
    if (step === this.last) return { state: this.#states.at(-1), iteration };
    // Unknown neurons stay so until the first iteration has decided them.
    const before = iteration === 1 ? this.#probe : this.#states[iteration - 1];
    const after = this.#states[iteration];
    if (!this.#flips) return { state: after, iteration, marked: differences(before, after) };
    const state = [...before];
    const done = this.#flips.slice(this.#flipsAfter[iteration - 1], step);
    for (const neuron of done) state[neuron] = after[neuron];
    return { state, iteration, marked: new Set(done.slice(-MARKED_FLIPS)) };
  }
}

function differences(before, after) {
  return new Set(after.flatMap((value, neuron) => value === before[neuron] ? [] : neuron));
}
