// The Weights tab: the matrix as a heat map.

import { getWeights } from "../api.js";
import { card } from "../controls.js";
import { element, fill } from "../dom.js";
import { diverging, OFF, ON, paintCells } from "../states/colours.js";
import { Layer } from "../states/layer.js";
import { counted, number } from "../wording.js";
import { showFetched } from "./fetched.js";

const MOST_ACROSS = 600;

export class WeightsTab {
  element = element("div");

  show({ network, patterns }) {
    return showFetched(this.element, "Weights", "Fetching the weights…", async () => {
      const isDense = network.rule_in_force === "dense";
      const [text, ...figures] = isDense ? patternsAsWeights(network, patterns) : await weights(network);
      return card("Weights", null, element("p.muted", text), element("div.halves", figures));
    });
  }
}

async function weights({ name }) {
  const { matrix, backward, step } = await getWeights(name, { most_across: MOST_ACROSS });
  const sampled = step > 1 ? ` One row and column in ${step} are shown.` : "";
  const text = `Red weights make two neurons agree, and blue ones make them differ.${sampled}`;
  if (!backward) return [text, heatMap(matrix, "into neuron", "from neuron", step)];
  return [
    text,
    heatMap(matrix, "into output", "from input", step),
    heatMap(backward, "into input", "from output", step),
  ];
}

function patternsAsWeights({ neurons, shape, pattern_count }, patterns) {
  const real = neurons === "real";
  const step = Math.ceil(new Layer(shape).size / MOST_ACROSS);
  const rows = patterns.map((pattern) =>
    pattern.flat(Infinity).filter((_, neuron) => neuron % step === 0).map((value) =>
      real ? value : value > 0 ? 1 : -1
    )
  );
  const shown = rows.length < pattern_count ? ` These are the first ${counted(rows.length, "row")}.` : "";
  const other = real ? "" : " Choose another rule to see weights between neurons.";
  const text = `A dense network's weights are its patterns, one in each row.${shown}${other}`;
  return [text, rows.length > 0 && heatMap(rows, "pattern", "neuron", 1, step, !real)];
}

function heatMap(rows, down, across, rowStep, columnStep = rowStep, twoValued = false) {
  const values = rows.flat();
  const columns = rows[0].length;
  const reach = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  // Most weights are far smaller than the largest, and the square root keeps them visible.
  const shade = (value) => diverging(Math.sign(value) * Math.sqrt(Math.abs(value) / reach));
  const axes = `Rows: ${down}. Columns: ${across}.`;
  const caption = element("figcaption.small.muted", axes);

  function point({ offsetX, offsetY }) {
    const row = Math.floor(offsetY / canvas.clientHeight * rows.length);
    const column = Math.floor(offsetX / canvas.clientWidth * columns);
    const value = rows[row]?.[column];
    if (value === undefined) return;
    fill(caption, `${down} ${row * rowStep}, ${across} ${column * columnStep}: ${number(value)}`);
  }

  const canvas = element("canvas", {
    role: "img",
    "aria-label": `Weights. ${axes}`,
    onpointermove: point,
    onpointerdown: point,
    onmouseleave: () => fill(caption, axes),
  });
  // Cells that are smaller than the screen's pixels must be blended, or they show false stripes.
  canvas.classList.toggle("fine", Math.min(rows.length, columns) > MOST_ACROSS / 2);
  paintCells(
    canvas,
    columns,
    values.length,
    (cell) => twoValued ? (values[cell] > 0 ? ON : OFF) : shade(values[cell]),
  );
  const scale = element("div.row.small.muted", number(-reach), element("span.scale"), number(reach));
  return element("figure.matrix", canvas, !twoValued && scale, caption);
}
