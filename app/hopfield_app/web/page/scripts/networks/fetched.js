// The content of a tab that has to ask the service for it.

import { card } from "../controls.js";
import { element, fill } from "../dom.js";

/** Shows the `waiting` text, and then what `fetchContent` gives, or its failure. False if it failed. */
export async function showFetched(tab, title, waiting, fetchContent) {
  // Each call has a place of its own, so that a late answer cannot replace a newer one.
  const place = element("div.stack", card(title, null, element("p.placeholder", waiting)));
  fill(tab, place);
  try {
    fill(place, await fetchContent());
    return true;
  } catch (error) {
    fill(place, card(title, null, element("p.note.bad", { role: "alert" }, error.message)));
    return false;
  }
}
