// The keys and clicks of the review desk.
import { toast } from "../toasts.js";
import * as desk from "./desk.js";
import * as list from "./list.js";
import * as outbox from "./outbox.js";
import * as pane from "./pane.js";
import * as ruling from "./ruling.js";
import { rule } from "./sending.js";

const help = document.getElementById("shortcuts");
const shortcutsOn = document.getElementById("shortcuts-on");
const find = (selector) => document.querySelector(selector);
const onScreen = (act) => () => desk.isSettledOnScreen() && act();

function move(step) {
  const [id] = list.beside(desk.targetId(), step);
  if (id) desk.open(id);
}

const COMMANDS = {
  next: () => move(1),
  previous: () => move(-1),
  approve: onScreen(() => ruling.press("approve")),
  correct: onScreen(() => ruling.begin("correct")),
  rework: onScreen(() => ruling.begin("rework")),
  reject: onScreen(() => ruling.begin("reject")),
  undo: outbox.undoLatest,
  select: () => list.toggle(desk.targetId()),
  selectAll: list.toggleAll,
  preview: () => find("#listing :checked") && find("#selection").requestSubmit(),
  search: () => (find("#filters [name=q]").focus(), find("#filters [name=q]").select()),
  comment: () => find("#comments textarea")?.focus(),
  openCase: () => find("#its-case")?.click(),
  help: () => help.showModal(),
  catchUp: () => desk.open(pane.openId(), { guarded: true }),
  take: onScreen(() => {
    const form = find("#detail .assign");
    if (!form) return;
    const { assignee } = form.elements;
    assignee.value = assignee.value === form.dataset.me ? "" : form.dataset.me;
    if (assignee.selectedIndex >= 0) form.requestSubmit();
    else form.reset();
  }),
  cancel() {
    if (ruling.mode() !== "correct" || !ruling.isEdited()) {
      ruling.setMode(ruling.isEdited() ? "correct" : "");
      return pane.leaveField();
    }
    ruling.forgetEdits();
    desk.open(pane.openId());
  },
};
const KEYS = {
  ...{ j: "next", k: "previous", a: "approve", c: "correct", w: "rework", r: "reject", u: "undo" },
  ...{ x: "select", X: "selectAll", b: "preview", i: "take", m: "comment", o: "openCase", "/": "search", "?": "help" },
};

/** Returns whether the key was ours. */
function inField(event, field) {
  const inRuling = field.form?.id === "ruling";
  const confirms = event.key === "Enter" && !event.shiftKey;
  if (confirms && field.form?.id === "filters") {
    htmx.trigger(field.form, "submit");
    pane.leaveField();
  } else if (confirms && field.form?.matches(".comment") && (event.ctrlKey || event.metaKey)) {
    field.form.requestSubmit();
  } else if (confirms && inRuling && ruling.mode() && (field.localName !== "textarea" || field.closest("#ruling") || event.ctrlKey || event.metaKey)) {
    if (!event.repeat) ruling.press(ruling.mode());
  } else if (field === ruling.reasonField() && ["ArrowDown", "ArrowUp"].includes(event.key)) {
    return ruling.recall(event.key === "ArrowDown" ? 1 : -1);
  } else {
    return false;
  }
  return true;
}

document.addEventListener("keydown", (event) => {
  if (help.open || event.isComposing) return;
  const field = event.target.closest("input, select, textarea");
  if (event.key === "Escape") {
    // Edits are thrown away only by the Cancel button.
    if (!ruling.isEdited()) ruling.setMode("");
    pane.leaveField();
    return event.preventDefault();
  }
  if (field && !field.closest("#listing")) return void (inField(event, field) && event.preventDefault());
  if (event.key === "Enter" && event.target.matches(".title") && ruling.mode() && !event.repeat) {
    ruling.press(ruling.mode());
    return event.preventDefault();
  }
  const command = KEYS[event.key];
  if (!command || !shortcutsOn.checked || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  // Holding a key down moves through the list. It never rules.
  if (!event.repeat || command === "next" || command === "previous") COMMANDS[command]();
});

document.addEventListener("click", (event) => {
  const row = event.target.closest(".queue-rows a")?.parentElement;
  if (row && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    desk.open(row.dataset.id, { push: true });
  }
  if (event.target.matches("#ruling .chip")) ruling.useReason(event.target.textContent);
  COMMANDS[event.target.closest("[data-command]")?.dataset.command]?.();
});

// In the capturing phase, so that a draft is not taken for sent.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.id === "ruling") {
    event.preventDefault();
    if (event.submitter?.value) rule(form, event.submitter.value);
  } else if (form.matches(".assign")) {
    event.preventDefault();
    const body = new URLSearchParams(new FormData(form));
    desk.exchange(form.action, { method: "POST", body }).catch((failure) => toast(failure.message));
  }
}, true);

// A menu that was used with the pointer gives the keys back. It would take the next letter for another choice.
let byPointer = false;
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (byPointer = type === "pointerdown"), true);
document.addEventListener("change", ({ target }) => {
  if (target.form?.id === "selection") list.redraw();
  if (byPointer && target.matches("#filters select, .assign select")) pane.leaveField();
});
// Enter sends a search at once. The pause after its last key must not send it again, which would reopen the first row.
let filtered = null;
find("#filters").addEventListener("htmx:confirm", (event) => {
  const query = new URLSearchParams(new FormData(event.target)).toString();
  if (query === filtered) event.preventDefault();
  filtered = query;
});
find("#filters").addEventListener("htmx:error", () => (filtered = null));
document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "listing" && desk.adopt());
document.addEventListener("visibilitychange", () => document.hidden || desk.sync());

shortcutsOn.checked = localStorage.shortcuts !== "off";
shortcutsOn.addEventListener("change", () => (localStorage.shortcuts = shortcutsOn.checked ? "on" : "off"));
if (!location.hash) pane.leaveField();
desk.adopt().then(() => setTimeout(desk.keepCurrent, 1000));
