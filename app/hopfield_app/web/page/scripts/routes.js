// The page's addresses: #/, #/solve and #/networks/NAME/TAB.

export function networkLink(name, tab = "recall") {
  return `#/networks/${encodeURIComponent(name)}/${tab}`;
}

export function currentRoute() {
  const [, section, name, tab] = location.hash.split("/");
  return { section, name: name && decodeURIComponent(name), tab };
}

/** Shows `link` afresh, even if it is the present address. */
export function go(link) {
  history.pushState(null, "", link);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
