// Shows the view that the address names.

import { attempt } from "./activity.js";
import { listNetworks } from "./api.js";
import { button } from "./controls.js";
import { element, fill, setAttribute } from "./dom.js";
import { NetworkView } from "./networks/network.js";
import { Sidebar } from "./networks/sidebar.js";
import { welcome } from "./networks/welcome.js";
import { currentRoute, networkLink } from "./routes.js";
import { SolveView } from "./solve/solve.js";
import { themeButton } from "./theme.js";
import { forgetTokenButton } from "./token.js";

const main = document.getElementById("main");
const sidebar = new Sidebar(document.getElementById("sidebar"));
const solveView = new SolveView();
// Views are kept by the network's name, so that a drawing survives a visit elsewhere.
const networkViews = new Map();
let lastName = null;

function display(title, view) {
  document.title = [title, "Hopfield"].filter(Boolean).join(" · ");
  // Putting the same view back would lose the keyboard's focus.
  if (main.firstChild !== view) fill(main, view);
}

async function showRoute() {
  const { section, name, tab } = currentRoute();
  const solving = section === "solve";
  setAttribute(document.getElementById("to-solve"), "aria-current", solving && "page");
  setAttribute(document.getElementById("to-networks"), "aria-current", !solving && "page");
  if (solving) {
    sidebar.show([]);
    display("Solve", solveView.element);
    return;
  }
  const address = location.hash;
  const networks = await listNetworks().catch((error) => {
    const again = button("", "Try again", refresh);
    display("", element("div.placeholder.stack", "The networks could not be listed.", again));
    throw error;
  });
  if (address === location.hash) await showNetwork(networks, name, tab);
}

async function showNetwork(networks, name, tab) {
  const named = (wanted) => networks.find((each) => each.name === wanted);
  const network = name ? named(name) : named(lastName) ?? networks[0];
  sidebar.show(networks, network);
  for (const kept of networkViews.keys()) {
    if (!named(kept)) networkViews.delete(kept);
  }
  if (!network) {
    const missing = element("p.placeholder", `There is no network called “${name}”.`);
    display("", networks.length ? missing : welcome());
    return;
  }
  if (!name) history.replaceState(null, "", networkLink(network.name));
  if (!networkViews.has(network.name)) networkViews.set(network.name, new NetworkView(network, refresh));
  lastName = network.name;
  const view = networkViews.get(network.name);
  display(network.name, view.element);
  await view.show(network, tab);
}

function refresh() {
  return attempt(showRoute);
}

fill(document.getElementById("switches"), forgetTokenButton, themeButton);
addEventListener("hashchange", refresh);
// A file that is dropped beside its target would replace the page, and the drawing with it.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.target.type !== "file" && event.preventDefault());
}
refresh();
