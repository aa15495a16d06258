// Short messages, where the server's own appear.

/** `action` is a button's label and what it does. An error stays until it is clicked; a success gives way. */
export function toast(text, level = "error", action = null) {
  const note = document.createElement("p");
  note.className = `toast ${level}`;
  note.append(Object.assign(document.createElement("span"), { textContent: text }));
  if (action) {
    const button = Object.assign(document.createElement("button"), { textContent: action.label, onclick: action.run });
    if (action.key) button.append(Object.assign(document.createElement("kbd"), { textContent: action.key, ariaHidden: "true" }));
    note.append(button);
  }
  const shelf = document.getElementById("messages");
  for (const old of shelf.querySelectorAll(".success, .error")) {
    if (old.matches(".success") || old.textContent === note.textContent) old.remove();
  }
  shelf.append(note);
  return note;
}

/** Say it on the next page of the product that this tab shows. */
export function toastLater(text) {
  sessionStorage.setItem("toast", text);
}

export function showDelayedToast() {
  const text = sessionStorage.getItem("toast");
  sessionStorage.removeItem("toast");
  if (text) toast(text);
}
