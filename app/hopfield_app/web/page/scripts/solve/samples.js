// Sample problems. Each has a `shape` in which to draw its solution.

export const SAMPLES = [
  {
    title: "Spin glass",
    about: "Max-Cut on a torus of 10,000 nodes",
    shape: [100, 100],
    problem: () => spinGlass(100),
  },
  {
    title: "24 queens",
    about: "A QUBO: at -24, no queen attacks another",
    shape: [24, 24],
    problem: () => queens(24),
  },
];

function spinGlass(side) {
  // A linear congruential generator makes this the same problem at every visit.
  let seed = 1;
  const weight = () => (seed = seed * 48271 % 2147483647) < 2 ** 30 ? -1 : 1;
  const edges = [];
  for (let node = 0; node < side * side; node++) {
    const right = node - node % side + (node + 1) % side;
    edges.push([node, right, weight()], [node, (node + side) % (side * side), weight()]);
  }
  return { kind: "maxcut", edges };
}

/** Each queen earns 1, and each two that attack one another cost 2. */
function queens(side) {
  const terms = [];
  for (let first = 0; first < side * side; first++) {
    terms.push([first, first, -1]);
    for (let second = first + 1; second < side * side; second++) {
      const down = Math.floor(second / side) - Math.floor(first / side);
      const across = Math.abs(second % side - first % side);
      if (!down || !across || down === across) terms.push([first, second, 2]);
    }
  }
  return { kind: "qubo", Q: terms };
}
