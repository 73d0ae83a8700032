// What the page knows of one layer of a network: how to lay out its neurons, and their range.
//
// A state is a flat array of numbers. NaN is unknown, and two-valued neurons are 0 or 1.

const MOST_NAMED = 300;
const LONGEST_ROW = 16;

export class Layer {
  /** For `real` neurons, `examples` are stored patterns, from which the range of the values is taken. */
  constructor(shape, { names = [], real = false, examples = [] } = {}) {
    this.size = shape.reduce((product, length) => product * length, 1);
    this.real = real;
    this.names = names.length && names.length <= MOST_NAMED ? names : null;
    this.channels = real && shape.length === 3 && shape[2] === 3 ? 3 : 1;
    this.isPicture = shape.length === 2 || this.channels === 3;
    // What is no picture is wrapped into a square.
    const wrapped = this.size <= LONGEST_ROW ? this.size : Math.ceil(Math.sqrt(this.size));
    this.columns = this.isPicture ? shape[1] : wrapped;
    this.rows = Math.ceil(this.size / this.channels / this.columns);
    this.examples = real ? examples.map((each) => this.read(each)) : [];
    [this.low, this.high] = extent(this.examples.flat(), this.isPicture || !this.examples.length);
    // Grey and colour pictures are drawn in black on white.
    [this.ink, this.blank] = real && this.isPicture ? [this.low, this.high] : [this.high, 0];
  }

  /** A state from the API's nested lists. */
  read(nested) {
    const plain = (value) => value === null ? NaN : this.real ? value : Number(value > 0);
    return nested.flat(Infinity).map(plain);
  }

  emptyState() {
    return new Array(this.size).fill(this.blank);
  }

  /** How far one neuron's values range. The columns of a table each have units of their own. */
  spread(neuron) {
    if (!this.names || !this.examples.length) return this.high - this.low;
    const [low, high] = extent(this.examples.map((example) => example[neuron]));
    return high - low;
  }
}

/** The layers of a page of stored patterns. `output` is null unless they are pairs. */
export function layersOf({ network, names, patterns, outputs }) {
  const real = network.neurons === "real";
  const layer = (shape, names, examples) => shape && new Layer(shape, { names, real, examples });
  return {
    input: layer(network.shape, names.neurons, patterns),
    output: layer(network.output_shape, names.outputs, outputs ?? []),
  };
}

/** Equal for two pages of patterns if a state for the one means the same for the other. */
export function kindOf({ network: { shape, output_shape, neurons }, names }) {
  return JSON.stringify([shape, output_shape, neurons, names]);
}

function extent(values, fromZeroToOne = false) {
  let [low, high] = fromZeroToOne ? [0, 1] : [Infinity, -Infinity];
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}
