// Modal questions.

import { attempt } from "./activity.js";
import { button } from "./controls.js";
import { element } from "./dom.js";

/**
 * Shows `content` in a form, and resolves to whether the user went ahead.
 * If `act` fails, the dialog stays open with the message and all that was entered.
 */
export function ask({ title, content, verb, dangerous = false, act = () => {} }) {
  const failure = element("p.note.bad", { role: "alert", hidden: true });
  const submit = element(`button.primary${dangerous ? ".danger" : ""}`, verb);
  const cancel = button("", "Cancel", () => dialog.close());

  function onsubmit(event) {
    event.preventDefault();
    failure.hidden = true;
    const finish = async () => {
      await act();
      dialog.close("done");
    };
    attempt(finish, submit, (error) => Object.assign(failure, { textContent: error.message, hidden: false }));
  }

  const footer = element("footer.row", cancel, submit);
  const form = element("form.stack", { onsubmit }, element("h2", title), content, failure, footer);
  const dialog = element("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
    });
  });
}
