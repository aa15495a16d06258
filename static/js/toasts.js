/** Show a message where the server's own messages appear. */
export function toast(text, level = "error") {
  const note = Object.assign(document.createElement("p"), { className: `toast ${level}`, textContent: text });
  document.getElementById("messages").replaceChildren(note);
  return note;
}
