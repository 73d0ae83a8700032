// Sample networks. Their files are uploaded as a user's would be.

import { listNetworks, post, upload } from "../api.js";
import { field, select } from "../controls.js";
import { ask } from "../dialogs.js";
import { go, networkLink } from "../routes.js";

const SAMPLES = {
  shapes: { file: "shapes.txt", options: {} },
  animals: { file: "animals.csv", options: { label: "animal" } },
  "animal classes": { file: "animals.csv", options: { label: "animal", outputs: "mammal:insect" } },
};

export function chooseSample() {
  const sample = select({
    shapes: "shapes: eight drawings",
    animals: "animals: a table with named columns",
    "animal classes": "animal classes: pairs of traits and a class",
  });
  ask({
    title: "Load a sample",
    content: field("Sample", sample),
    verb: "Load",
    act: () => loadSample(sample.value),
  });
}

/** Stores a sample under a name that is still free, and opens it. */
export async function loadSample(sample) {
  const { file, options } = SAMPLES[sample];
  const taken = new Set((await listNetworks()).map((network) => network.name));
  let name = sample;
  for (let copy = 2; taken.has(name); copy++) name = `${sample} ${copy}`;
  const content = await (await fetch(`page/samples/${file}`)).blob();
  await post(name, "store", upload([new File([content], file)], { ...options, exist_ok: false }));
  go(networkLink(name));
}
