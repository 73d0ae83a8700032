// Numbers and networks in words.

const wholes = new Intl.NumberFormat("en");
const fractions = new Intl.NumberFormat("en", { maximumSignificantDigits: 5 });

export const RULES = {
  auto: "auto (dense)",
  dense: "dense",
  hebb: "hebb",
  storkey: "storkey",
  pseudo_inverse: "pseudo_inverse",
  generalized_inverse: "generalized_inverse",
  ridge: "ridge",
  logistic: "logistic",
};

export function number(value) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size && size < 1e-5)) return value.toExponential(2);
  // Adding 0 turns -0 into 0.
  return (Number.isInteger(value) ? wholes : fractions).format(value + 0);
}

export function percent(share) {
  return `${Math.round(100 * share)}%`;
}

export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Pictures are given as width × height, though their shape begins with the rows. */
function size(shape) {
  return shape.length === 1 ? number(shape[0]) : [shape[1], shape[0], ...shape.slice(2)].join("×");
}

export function summary({ pattern_count, shape, output_shape }) {
  if (output_shape) return `${counted(pattern_count, "pair")} · ${size(shape)} → ${size(output_shape)}`;
  return `${counted(pattern_count, "pattern")} · ${
    shape.length === 1 ? counted(shape[0], "neuron") : size(shape)
  }`;
}
