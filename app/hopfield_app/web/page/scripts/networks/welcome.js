// What a service with no networks shows.

import { attempt } from "../activity.js";
import { button } from "../controls.js";
import { element } from "../dom.js";
import { createNetwork } from "./create.js";
import { loadSample } from "./samples.js";

export function welcome() {
  const sample = (kind, text, name) => button(kind, text, (own) => attempt(() => loadSample(name), own));
  return element(
    "div.welcome",
    element("img", { src: "page/icon.svg", alt: "" }),
    element("h1", "Draw a pattern, damage it, and watch it come back"),
    element(
      "p.muted",
      "A Hopfield network keeps each pattern as a valley in its energy. ",
      "Give it a noisy or partial copy, and its neurons flip until the memory returns.",
    ),
    element(
      "div.row",
      sample(".primary.large", "Load a sample", "shapes"),
      button(".large", "New network", createNetwork),
    ),
    element(
      "div.row",
      sample(".quiet", "Try a table", "animals"),
      sample(".quiet", "Try pairs", "animal classes"),
    ),
  );
}
