// The dialog that makes a network: an empty one to draw in, or one from files.

import { announce } from "../activity.js";
import { post, upload } from "../api.js";
import { dropZone, field, input, select } from "../controls.js";
import { ask } from "../dialogs.js";
import { element, fill } from "../dom.js";
import { go, networkLink } from "../routes.js";
import { counted, RULES } from "../wording.js";
import { FileOptions, FILES_HINT } from "./file-options.js";

const NEURONS = { bipolar: "on or off (±1)", binary: "on or off (0/1)", real: "real values" };

export function createNetwork() {
  const name = input("text", { required: true });
  const rule = select(RULES);
  const neurons = select(NEURONS, { onchange: () => (rule.disabled = neurons.value === "real") });
  const [width, height] = [0, 1].map(() => input("number", { min: 1, value: 24, required: true }));
  const fileOptions = new FileOptions();
  const source = element("div.fields", field("Width", width), field("Height", height));
  let files = [];

  const drop = dropZone("Or start from files", FILES_HINT, (dropped) => {
    files = dropped;
    name.value ||= files[0].name.replace(/\.[^.]*$/, "");
    const chosen = files.length === 1 ? files[0].name : counted(files.length, "file");
    source.className = "stack";
    fill(source, element("p.note", `From ${chosen}`), fileOptions.element);
  });

  async function act() {
    const options = { neurons: neurons.value, rule: rule.disabled ? undefined : rule.value, exist_ok: false };
    const body = files.length
      ? upload(files, { ...options, ...fileOptions.read() })
      : { ...options, patterns: [], shape: [height.valueAsNumber, width.valueAsNumber] };
    const { notes } = await post(name.value, "store", body);
    announce(`Made “${name.value}”.`, notes);
    go(networkLink(name.value, "patterns"));
  }

  const kind = element("div.fields", field("Neurons", neurons), field("Rule", rule));
  ask({ title: "New network", content: [field("Name", name), kind, source, drop], verb: "Create", act });
}
