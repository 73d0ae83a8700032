// One network: its title, its rule and its tabs.

import { announce, attempt } from "../activity.js";
import { deleteNetwork, getPatterns, post } from "../api.js";
import { iconButton, select } from "../controls.js";
import { ask } from "../dialogs.js";
import { element, fill, setAttribute } from "../dom.js";
import { RecallTab } from "../recall/recall.js";
import { go, networkLink } from "../routes.js";
import { kindOf } from "../states/layer.js";
import { RULES, summary } from "../wording.js";
import { EvaluateTab } from "./evaluate.js";
import { fetchPage, PatternsTab, unstableNotes } from "./patterns.js";
import { WeightsTab } from "./weights.js";

const TABS = new Map([
  ["recall", { title: "Recall", Tab: RecallTab }],
  ["patterns", { title: "Patterns", Tab: PatternsTab }],
  ["weights", { title: "Weights", Tab: WeightsTab }],
  ["evaluate", { title: "Evaluate", Tab: EvaluateTab }],
]);

export class NetworkView {
  #network;
  #refresh;
  #firstPage = null;
  #glimpse = null;
  #visits = 0;
  // For each tab that has been opened: the tab, and the page of patterns that it last showed.
  #opened = new Map();
  #links = new Map();
  #summary = element("p.muted");
  #rule = select(RULES, { "aria-label": "Rule", onchange: () => attempt(() => this.#retrain()) });
  #ruleField = element("label.field.inline", element("span", "Rule"), this.#rule);
  #content = element("div");

  /** `refresh` shows the present address afresh, after a change. */
  constructor(network, refresh) {
    [this.#network, this.#refresh] = [network, refresh];
    for (const [tab, { title }] of TABS) {
      this.#links.set(tab, element("a", { href: networkLink(network.name, tab) }, title));
    }
    const remove = iconButton("trash", "Delete the network", () => this.#delete(), ".danger");
    const header = element(
      "header.row.apart",
      element("div", element("h1", network.name), this.#summary),
      element("div.row", this.#ruleField, remove),
    );
    const tabs = element("nav.tabs", { "aria-label": "Views" }, [...this.#links.values()]);
    this.element = element("div.stack", element("div.stack.tight", header, tabs), this.#content);
  }

  async show(network, tabName) {
    const name = TABS.has(tabName) ? tabName : "recall";
    const visit = ++this.#visits;
    this.#network = network;
    const learns = network.rule in RULES && network.neurons !== "real";
    const kind = [network.neurons, network.similarity, network.rule === "given" && "given weights"];
    fill(this.#summary, [summary(network), ...kind.filter(Boolean)].join(" · "));
    this.#ruleField.hidden = !learns;
    this.#rule.value = network.rule;
    for (const [each, link] of this.#links) setAttribute(link, "aria-current", each === name && "page");

    // The version alone does not tell of a change, since a network that is made again starts from 1.
    const glimpse = JSON.stringify(await getPatterns(network.name, { count: 1 }));
    const page = glimpse === this.#glimpse ? this.#firstPage : await fetchPage(network, 0);
    if (visit !== this.#visits) return;
    if (this.#firstPage && kindOf(page) !== kindOf(this.#firstPage)) this.#opened.clear();
    [this.#glimpse, this.#firstPage] = [glimpse, page];
    if (!this.#opened.has(name)) this.#opened.set(name, { tab: new (TABS.get(name).Tab)(this.#refresh) });
    const opened = this.#opened.get(name);
    if (this.#content.firstChild !== opened.tab.element) fill(this.#content, opened.tab.element);
    if (opened.page === this.#firstPage) return;
    opened.page = this.#firstPage;
    let failed = true;
    try {
      failed = await opened.tab.show(opened.page) === false;
    } finally {
      // The next visit tries again.
      if (failed) opened.page = null;
    }
  }

  async #retrain() {
    const rule = this.#rule.value;
    try {
      const report = await post(this.#network.name, "retrain", { rule });
      announce(`Learnt again with ${rule}.`, unstableNotes(report));
    } finally {
      await this.#refresh();
    }
  }

  async #delete() {
    const { name } = this.#network;
    const deleted = await ask({
      title: `Delete “${name}”?`,
      content: element("p", `${summary(this.#network)}. This cannot be undone.`),
      verb: "Delete",
      dangerous: true,
      act: () => deleteNetwork(name),
    });
    if (deleted) go("#/");
  }
}
