// The controls that steer a run.

import { checkbox, field, input, select } from "../controls.js";
import { element } from "../dom.js";
import { number } from "../wording.js";

const UPDATES = {
  strongest: "strongest first",
  sequential: "in order",
  random: "at random",
  sync: "all at once",
};
const COOLING_ITERATIONS = 8;
const HOT_ITERATIONS = 20;
const USUAL_CAP = 100;
// A trace of real values is large, so wide patterns get fewer iterations.
const TRACED_VALUES = 2 ** 22;

export class RunOptions {
  #network;
  #layer;
  #update = select(UPDATES);
  #heat = input("range", { min: 0, max: 2, step: 0.05, value: 0, "aria-label": "Temperature" });
  #temperature = element("span");
  #cools = input("checkbox", { checked: true });
  #beta = input("number", { min: 0, step: "any", placeholder: "∞: the nearest pattern" });
  #fields = {
    update: field("Update", this.#update),
    temperature: element("div.field", this.#temperature, this.#heat),
    cools: checkbox("Cool down", this.#cools),
    beta: field("Beta", this.#beta),
  };
  element = element("div.fields", { oninput: () => this.#show() }, Object.values(this.#fields));

  /** Offers the options that suit this network, when `layer` is probed. */
  suit(network, layer) {
    [this.#network, this.#layer] = [network, layer];
    this.#show();
  }

  /** The options of a recall, by the API's names. */
  read() {
    if (this.#layer.real) {
      const cap = Math.max(2, Math.min(USUAL_CAP, Math.floor(TRACED_VALUES / this.#layer.size)));
      return { beta: this.#beta.valueAsNumber, max_iterations: cap };
    }
    if (!this.#hasUpdates) return {};
    const options = { update: this.#update.value, seed: Math.floor(2 ** 32 * Math.random()) };
    const hottest = this.#hottest;
    if (!hottest) return options;
    if (!this.#cools.checked) return { ...options, temperature: hottest, max_iterations: HOT_ITERATIONS };
    const cooling = (_, iteration) => hottest * (1 - iteration / COOLING_ITERATIONS);
    return { ...options, temperature: Array.from({ length: COOLING_ITERATIONS }, cooling) };
  }

  /** Pairs with weights always update a whole layer at once, and so do real neurons. */
  get #hasUpdates() {
    return !this.#layer.real && (!this.#network.output_shape || this.#network.rule_in_force === "dense");
  }

  /** Hebb's weights are not divided by the number of neurons, so its temperatures are that much higher. */
  get #hottest() {
    return this.#heat.valueAsNumber * (this.#network.rule_in_force === "hebb" ? this.#layer.size : 1);
  }

  #show() {
    this.#temperature.textContent = `Temperature: ${number(this.#hottest)}`;
    this.#fields.update.hidden = this.#fields.temperature.hidden = !this.#hasUpdates;
    this.#fields.cools.hidden = !this.#hasUpdates || !this.#hottest;
    this.#fields.beta.hidden = !this.#layer.real;
  }
}
