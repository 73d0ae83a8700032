// The buttons and fields that the views share.

import { element, svgElement } from "./dom.js";

const ICONS = {
  back: "M15 5l-7 7 7 7",
  close: "M6 6l12 12M18 6L6 18",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  forward: "M9 5l7 7-7 7",
  key: "M11 13a4 4 0 1 0 0 .1M11 13h10v4M17 13v3",
  pause: "M8 5v14M16 5v14",
  play: "M7 4l13 8-13 8z",
  plus: "M12 5v14M5 12h14",
  theme: "M20 14A8.5 8.5 0 1 1 10 4a7 7 0 0 0 10 10z",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
};

export function icon(name) {
  const path = svgElement("path", { d: ICONS[name] });
  return svgElement("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, path);
}

/** `kind` holds classes, as in ".primary.large". `act` is given the button. */
export function button(kind, content, act) {
  return element(`button${kind}`, { type: "button", onclick: (event) => act(event.currentTarget) }, content);
}

export function iconButton(name, label, act, kind = ".quiet") {
  const made = button(`.square${kind}`, icon(name), act);
  made.title = made.ariaLabel = label;
  return made;
}

export function field(label, control) {
  return element("label.field", element("span", label), control);
}

export function input(type, properties = {}) {
  return element("input", { type, autocomplete: "off", ...properties });
}

export function checkbox(label, box) {
  return element("label.check", box, label);
}

/** `choices` maps each value to its text. */
export function select(choices, properties = {}) {
  const options = Object.entries(choices).map(([value, text]) => element("option", { value }, text));
  return element("select", properties, options);
}

/** A list of terms and values. Those without a value are left out. */
export function facts(pairs, kind = "") {
  const given = Object.entries(pairs).filter(([, value]) => value);
  return element(
    `dl.facts${kind}`,
    given.map(([term, value]) => element("div", element("dt", term), element("dd", value))),
  );
}

export function card(title, actions, ...content) {
  const header = element("header.row.apart", element("h2", title), actions);
  return element("section.card.stack", { "aria-label": title }, header, content);
}

/** An input that takes files by a click, by the keyboard or by a drop. */
export function dropZone(title, hint, take, { multiple = true } = {}) {
  const chooser = input("file", {
    multiple,
    onchange() {
      const files = [...chooser.files];
      // Otherwise the same file could not be chosen again after a failure.
      chooser.value = "";
      if (files.length) take(files);
    },
  });
  const hover = (event) => zone.classList.toggle("over", event.type === "dragenter");
  const zone = element(
    "label.drop",
    { ondragenter: hover, ondragleave: hover, ondrop: hover },
    icon("upload"),
    element("strong", title),
    element("span.small.muted", hint),
    chooser,
  );
  return zone;
}
