// What a recall found, in words, with the stored patterns nearest to its probe.

import { element } from "../dom.js";
import { thumbnail } from "../states/display.js";
import { counted, number } from "../wording.js";

const TONES = {
  familiar: "good",
  similar: "warning",
  unfamiliar: "bad",
  stable: "good",
  oscillating: "warning",
  unstable: "warning",
};
const ENDINGS = {
  stored: "on a stored pattern",
  inverse: "on the inverse of a stored pattern",
  spurious: "on a state that was never stored",
};

/** `patterns` are those of `result.nearest`, in its order. A probe with unknown neurons `isClamped`. */
export function verdict(result, layer, patterns, isClamped) {
  const { familiarity, outcome, period, match, iterations, metadata } = result;
  const badge = (word, more = "") => word && element(`span.badge.${TONES[word] ?? "warning"}`, word + more);
  const ending = `Ended ${ENDINGS[match] ?? ""} after ${counted(iterations, "iteration")}.`;
  return element(
    "div.verdict.stack",
    { role: "status", "aria-label": "Verdict" },
    element("h2", headline(result)),
    element(
      "div.row",
      badge(familiarity),
      badge(outcome, period ? `, period ${period}` : ""),
      badge(result.ambiguous && "ambiguous"),
    ),
    element("p.muted", ending, isClamped && " The known neurons were held as given."),
    metadata && element("p.note.small", JSON.stringify(metadata)),
    result.nearest.length > 0 && nearest(result.nearest, layer, patterns),
  );
}

function headline({ label, familiarity, outcome }) {
  if (label !== null) return `${familiarity === "familiar" ? "Recalled" : "Looks most like"} “${label}”`;
  if (familiarity === "unfamiliar") return "Not like any stored pattern";
  return outcome === "stable" ? "Settled, but on no pattern" : "Did not settle";
}

function nearest(neighbours, layer, patterns) {
  const furthest = neighbours.at(-1).distance || 1;
  const items = neighbours.map(({ label, distance }, rank) => {
    const bar = element("span.bar");
    bar.style.setProperty("--share", `${100 * distance / furthest}%`);
    return element(
      "li",
      patterns[rank] && thumbnail(layer, patterns[rank]),
      element(
        "div",
        element("span.clipped", { title: label }, label),
        element("data", number(distance)),
        bar,
      ),
    );
  });
  const title = "Nearest to the probe";
  return element(
    "div.stack.tight",
    element("div.row.apart", element("h3", title), element("h3", "distance")),
    element("ol.nearest", { "aria-label": title }, items),
  );
}
