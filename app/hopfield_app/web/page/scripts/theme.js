// Light or dark: as the system has it, until the user chooses.

import { iconButton } from "./controls.js";

const KEY = "hopfield-theme";
const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem(KEY) ?? "";

export const themeButton = iconButton("theme", "Switch between light and dark", () => {
  const shown = dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  dataset.theme = shown === "dark" ? "light" : "dark";
  localStorage.setItem(KEY, dataset.theme);
});
