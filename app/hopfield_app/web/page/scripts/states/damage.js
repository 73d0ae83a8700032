// Ways to damage a probe. Each returns a new state.

/** Flips that share of two-valued neurons, or adds to real ones Gaussian noise of that share of their range. */
export function withNoise(layer, state, share) {
  if (layer.real) return state.map((value, neuron) => value + share * layer.spread(neuron) * gaussian());
  const noisy = [...state];
  for (const neuron of chosen(layer.size, share)) noisy[neuron] = 1 - noisy[neuron];
  return noisy;
}

/** Sets a part to `value`: a band along one edge of a picture, or else some of the neurons. */
export function withPart(layer, state, value, share) {
  const { rows, columns, channels } = layer;
  if (!layer.isPicture) {
    const part = chosen(layer.size, share);
    return state.map((old, neuron) => part.has(neuron) ? value : old);
  }
  const edge = Math.floor(4 * Math.random());
  return state.map((old, neuron) => {
    const cell = Math.floor(neuron / channels);
    const [down, across] = [(Math.floor(cell / columns) + 0.5) / rows, (cell % columns + 0.5) / columns];
    return [down, 1 - down, across, 1 - across][edge] < share ? value : old;
  });
}

function chosen(size, share) {
  const neurons = new Set();
  while (neurons.size < Math.max(1, Math.round(share * size))) neurons.add(Math.floor(size * Math.random()));
  return neurons;
}

/** The Box-Muller transform. */
function gaussian() {
  return Math.sqrt(-2 * Math.log(1 - Math.random())) * Math.cos(2 * Math.PI * Math.random());
}
