// The bearer token. It lives in this tab alone, and travels only in the Authorization header.

import { field, iconButton, input } from "./controls.js";
import { ask } from "./dialogs.js";
import { element } from "./dom.js";

const KEY = "hopfield-token";
const REASONS = {
  missing: "This service needs a token.",
  wrong: "The service did not accept that token.",
  readOnly: "Your token may only read. To change a network, give the read-write one.",
};
let asking = null;

export const forgetTokenButton = iconButton("key", "Forget the token", () => {
  sessionStorage.removeItem(KEY);
  location.reload();
});
forgetTokenButton.hidden = !token();

export function token() {
  return sessionStorage.getItem(KEY);
}

/** Resolves to whether a token was given. Requests that are refused together share one dialog. */
export function askForToken({ readOnly }) {
  const reason = readOnly ? REASONS.readOnly : token() ? REASONS.wrong : REASONS.missing;
  const entry = input("password", { required: true, pattern: "[ -~]+" });
  asking ??= ask({
    title: "Token",
    content: [element("p", reason), field("Token, kept until this tab is closed", entry)],
    verb: "Continue",
    act() {
      sessionStorage.setItem(KEY, entry.value.trim());
      forgetTokenButton.hidden = false;
    },
  }).finally(() => (asking = null));
  return asking;
}
