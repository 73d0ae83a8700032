// A line chart that redraws itself at the size of its box.

import { element, fill, svgElement } from "./dom.js";
import { number } from "./wording.js";

const MOST_POINTS = 2000;

export class Chart {
  #svg;
  #axes;
  #series = [];
  #cursor = svgElement("circle.cursor", { r: 6 });
  #marked = null;
  #place = null;

  /** Each axis has a `label`, and may have a `format`, fixed ends (`from`, `to`), and `whole` numbers only. */
  constructor(x, y) {
    this.#axes = { x, y };
    this.#svg = svgElement("svg", { role: "img", "aria-label": `${y.label} against ${x.label}` });
    this.element = element("figure.chart", this.#svg);
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  /** Each series has `points`, as [x, y]. A `reference` is dashed, and the others are shaded. */
  show(...series) {
    this.#series = series.map((each) => ({ ...each, points: thinned(each.points) }));
    this.#draw();
  }

  mark(point) {
    this.#marked = point;
    if (!this.#place) return;
    const [x, y] = this.#place(point);
    this.#cursor.setAttribute("transform", `translate(${x} ${y})`);
    this.#svg.append(this.#cursor);
  }

  #draw() {
    const { width, height } = this.#svg.getBoundingClientRect();
    const points = this.#series.flatMap((each) => each.points);
    if (!width || !points.length) return;
    const em = parseFloat(getComputedStyle(this.element).fontSize);
    const x = scale(this.#axes.x, points.map(([x]) => x), width / (7 * em));
    const y = scale(this.#axes.y, points.map(([, y]) => y), height / (3.5 * em));
    const left = (0.5 * Math.max(...y.ticks.map((tick) => y.format(tick).length)) + 0.7) * em;
    const [right, top, bottom] = [width - em, 1.8 * em, height - 2.5 * em];
    const across = (value) => left + x.share(value) * (right - left);
    const down = (value) => bottom - y.share(value) * (bottom - top);
    this.#place = ([x, y]) => [across(x), down(y)];

    const text = (x, y, anchor, content) => svgElement("text", { x, y, "text-anchor": anchor }, content);
    const lines = this.#series.map(({ points, reference }) => {
      const d = `M${points.map(this.#place).join("L")}`;
      if (reference) return svgElement("path.series.reference", { d });
      const area = svgElement("path.area", { d: `${d}V${bottom}H${across(points[0][0])}Z` });
      return [area, svgElement("path.series", { d })];
    });
    fill(
      this.#svg,
      y.ticks.map((tick) => svgElement("path.rule", { d: `M${left} ${down(tick)}H${right}` })),
      y.ticks.map((tick) => text(left - 0.5 * em, down(tick) + 0.3 * em, "end", y.format(tick))),
      x.ticks.map((tick) => text(across(tick), bottom + 1.2 * em, "middle", x.format(tick))),
      text(0, 0.8 * em, "start", this.#axes.y.label),
      text((left + right) / 2, height - 0.2 * em, "middle", this.#axes.x.label),
      lines,
    );
    if (this.#marked) this.mark(this.#marked);
  }
}

/** An axis over `values`, with about `count` ticks at round numbers. */
function scale({ from, to, whole, format = number }, values, count) {
  let [low, high] = [from ?? Math.min(...values), to ?? Math.max(...values)];
  if (high - low <= 1e-12 * Math.abs(low)) {
    const margin = Math.abs(low) / 10 || 1;
    [low, high] = [low && low - margin, high + margin];
  }
  const rough = Math.max((high - low) / Math.max(3, count), whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.8 * rough);
  const first = Math.ceil(low / step);
  const ticks = Array.from(
    { length: Math.floor(high / step + 1e-9) - first + 1 },
    (_, i) => (first + i) * step,
  );
  return { ticks, format, share: (value) => (value - low) / (high - low) };
}

function thinned(points) {
  const stride = Math.ceil(points.length / MOST_POINTS);
  return points.filter((_, index) => index % stride === 0 || index === points.length - 1);
}
