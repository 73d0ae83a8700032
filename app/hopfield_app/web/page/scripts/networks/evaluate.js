// The Evaluate tab: how much damage a network takes.

import { post } from "../api.js";
import { Chart } from "../chart.js";
import { card, facts } from "../controls.js";
import { element } from "../dom.js";
import { number, percent } from "../wording.js";
import { showFetched } from "./fetched.js";

const NOISE = Array.from({ length: 11 }, (_, level) => level / 20);
const MOST_COUPLES = 8;

export class EvaluateTab {
  element = element("div");

  show({ network }) {
    return showFetched(this.element, "Evaluation", "Damaging patterns and recalling them…", async () => {
      const evaluation = await post(network.name, "evaluate", { noise: NOISE });
      const { noise, recall, optimum, erased_recall, erased_optimum } = evaluation;
      const kind = network.neurons === "real" ? "noise, as a share of the range" : "neurons flipped";
      const charts = element(
        "div.halves",
        curves("Noise", kind, noise, recall, optimum),
        curves("A missing block", "neurons erased", noise, erased_recall, erased_optimum),
      );
      return [charts, findings(evaluation)];
    });
  }
}

function curves(title, damage, levels, recall, optimum) {
  const chart = new Chart({ label: damage, format: percent }, {
    label: "Recalled exactly",
    format: percent,
    from: 0,
    to: 1,
  });
  const points = (shares) => shares.map((share, level) => [levels[level], share]);
  chart.show({ points: points(recall) }, { points: points(optimum), reference: true });
  const keys = [element("span.key", "this network"), element("span.key.reference", "the nearest pattern")];
  return card(title, element("div.row.small.muted", keys), chart.element);
}

function findings(
  { strangers_familiar, strangers_labelled, max_distance, suggestion, near_duplicates, conflicts },
) {
  const given = (value, format) => value !== null && format(value);
  const figures = {
    "Strangers called familiar": given(strangers_familiar, percent),
    "Strangers given a label": given(strangers_labelled, percent),
    "A max_distance to try": given(max_distance, number),
    "Near-duplicates": number(near_duplicates.length),
  };
  return card(
    "Findings",
    null,
    suggestion && element("p.note.warning", `This rule is overloaded: try ${suggestion}.`),
    facts(figures, ".large"),
    element("p.small.muted", "A stranger is a stored pattern that is left out, and then used as a probe."),
    couples("Near-duplicates", near_duplicates),
    couples("One input with different outputs", conflicts),
  );
}

function couples(title, found) {
  const items = found.slice(0, MOST_COUPLES).map(({ first, second, distance }) =>
    element("li.clipped", `“${first}” and “${second}”, at distance ${number(distance)}`)
  );
  return found.length > 0 && element("div", element("h3", title), element("ul", items));
}
