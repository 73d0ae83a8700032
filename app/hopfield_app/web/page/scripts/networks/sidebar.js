// The list of networks.

import { button, icon, input } from "../controls.js";
import { element, fill } from "../dom.js";
import { networkLink } from "../routes.js";
import { number, summary } from "../wording.js";
import { createNetwork } from "./create.js";
import { chooseSample } from "./samples.js";

const FEWEST_FILTERED = 10;
const MOST_LISTED = 200;

export class Sidebar {
  #aside;
  #networks = [];
  #current;
  #filter = input("search", {
    placeholder: "Filter",
    "aria-label": "Filter the networks",
    oninput: () => this.#list(),
  });
  #items = element("ul");
  #rest = element("p.small.muted");

  constructor(aside) {
    const create = button("", [icon("plus"), "New"], createNetwork);
    create.ariaLabel = "New network";
    const sample = button(".quiet", "Samples", chooseSample);
    this.#aside = fill(aside, element("div.row", create, sample), this.#filter, this.#items, this.#rest);
  }

  /** With no networks, it hides. */
  show(networks, current) {
    [this.#networks, this.#current] = [networks, current];
    this.#aside.hidden = !networks.length;
    this.#filter.hidden = networks.length < FEWEST_FILTERED && !this.#filter.value;
    this.#list();
    // On a phone the list is a row that scrolls sideways.
    this.#items.scrollLeft = (this.#items.querySelector("[aria-current]")?.offsetLeft ?? 0) -
      this.#items.offsetLeft;
  }

  #list() {
    const wanted = this.#filter.value.toLowerCase();
    const matching = this.#networks.filter(({ name }) => name.toLowerCase().includes(wanted));
    const items = matching.slice(0, MOST_LISTED).map((network) => {
      const link = element(
        "a",
        {
          href: networkLink(network.name),
          title: network.name,
          "aria-current": network === this.#current && "page",
        },
        element("strong.clipped", network.name),
        element("span.small.muted.clipped", summary(network)),
      );
      return element("li", link);
    });
    fill(this.#items, items);
    fill(this.#rest, matching.length > MOST_LISTED && `and ${number(matching.length - MOST_LISTED)} more`);
  }
}
