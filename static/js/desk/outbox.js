// Rulings wait here for a few seconds, during which they can be undone. Once sent they cannot.
import { toast } from "../toasts.js";

const UNDO_MS = 4000;
/** A closing page may send 64 KiB in all. */
const MOST_ON_LEAVING = 60_000;
const waiting = [];
let sending = 0;

const take = (entry) => {
  clearTimeout(entry.timer);
  entry.note.remove();
  return waiting.includes(entry) && waiting.splice(waiting.indexOf(entry), 1);
};

/** `send(leaving)` makes the request, and `undo()` puts the proposal back. */
export function post({ text, size, send, undo }) {
  const entry = { size, send, undo };
  entry.note = toast(text, "held", { label: "Undo", key: "u", run: () => take(entry) && undo() });
  entry.note.style.setProperty("--wait", `${UNDO_MS}ms`);
  entry.timer = setTimeout(() => dispatch(entry, false), UNDO_MS);
  waiting.push(entry);
}

export function undoLatest() {
  const entry = waiting.at(-1);
  if (entry && take(entry)) entry.undo();
}

async function dispatch(entry, leaving) {
  if (!take(entry)) return;
  sending += entry.size;
  await entry.send({ leaving, keepalive: sending < MOST_ON_LEAVING }).finally(() => (sending -= entry.size));
}

// A hidden tab may be frozen or closed without notice, so whatever waits goes now.
const flush = () => [...waiting].forEach((entry) => dispatch(entry, true));
addEventListener("pagehide", flush);
document.addEventListener("visibilitychange", () => document.hidden && flush());
addEventListener("beforeunload", (event) => {
  if (waiting.reduce((sum, { size }) => sum + size, sending) >= MOST_ON_LEAVING) event.preventDefault();
});
