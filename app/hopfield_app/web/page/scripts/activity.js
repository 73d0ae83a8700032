// Tells the user that the page is waiting, and how the wait ended.

import { iconButton } from "./controls.js";
import { element, fill, setAttribute } from "./dom.js";

const NOTICE_MILLISECONDS = 4000;
const progress = document.getElementById("progress");
const messages = document.getElementById("messages");
let waits = 0;

/** Runs `work` under the progress bar, and shows its failure. `button` ignores clicks meanwhile. */
export async function attempt(work, button = null, onFailure = showFailure) {
  if (button?.ariaBusy === "true") return;
  if (button) {
    button.ariaBusy = "true";
    fill(messages);
  }
  waits += 1;
  progress.hidden = false;
  try {
    await work();
  } catch (error) {
    onFailure(error);
  } finally {
    if (button) button.ariaBusy = null;
    waits -= 1;
    progress.hidden = !waits;
  }
}

/** Fills the bar to `share`, or lets it slide again if that is null. */
export function showProgress(share) {
  setAttribute(progress, "value", share);
}

function showFailure(error) {
  show("bad", "alert", error.message);
}

/** Says what was done. Notes are the readers' remarks on files, and stay until they are dismissed. */
export function announce(text, notes = []) {
  const shown = show(notes.length ? "warning" : "good", "status", [text, ...notes].join(" "));
  if (!notes.length) setTimeout(() => shown.remove(), NOTICE_MILLISECONDS);
}

function show(tone, role, text) {
  const dismiss = iconButton("close", "Dismiss", () => shown.remove());
  const shown = element(`div.${tone}`, { role }, element("p", text), dismiss);
  fill(messages, shown);
  return shown;
}
