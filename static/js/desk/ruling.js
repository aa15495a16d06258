// The ruling form. Its data-mode is the answer being written, which decides the fields on show.
import { draftOf, saveDraft } from "../drafts.js";

/** An approval so soon after a proposal opened by itself was meant for the one before. */
const GUARD_MS = 400;
const QUESTIONS = {
  approve: "Why do you approve?",
  correct: "What did you change, and why?",
  rework: "What should the agent do differently?",
  reject: "Why do you reject it?",
};
const form = () => document.querySelector("form#ruling");
const correcting = () => document.querySelector("details.correcting");
const correctionFields = () => [...(correcting()?.querySelectorAll("input, select, textarea") ?? [])];
const chips = () => [...form().querySelectorAll(".chip:not([hidden])")];
const buttonFor = (outcome) => form()?.querySelector(`button[value=${outcome}]`);

export const mode = () => form()?.dataset.mode;
export const reasonField = () => form()?.elements.reason;

function isChanged(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex((each) => each.defaultSelected));
  return field.value !== field.defaultValue;
}

export const isEdited = () => Boolean(form()) && ("edited" in form().dataset || correctionFields().some(isChanged));

export function setMode(outcome) {
  if (!form()) return;
  form().dataset.mode = outcome;
  const optional = !outcome && !("reasonRequired" in form().dataset);
  reasonField().placeholder = optional ? "Reason (an approval needs none)" : QUESTIONS[outcome] ?? "Reason (every answer needs one)";
  const concerns = (element) => element.dataset.for.split(" ").includes(outcome);
  for (const fold of form().querySelectorAll(".options")) fold.open = !(fold.hidden = !concerns(fold));
  for (const chip of form().querySelectorAll(".chip")) chip.hidden = !concerns(chip);
  for (const button of form().querySelectorAll("button[name=outcome] kbd")) {
    button.textContent = button.parentElement.value === outcome ? "Enter" : button.parentElement.ariaKeyShortcuts;
  }
  if (correcting()) correcting().open = outcome === "correct" || isEdited();
}

export function prepare({ guarded = false } = {}) {
  setMode(mode() || (isEdited() ? "correct" : ""));
  const approve = guarded && buttonFor("approve");
  if (!approve) return;
  approve.disabled = true;
  setTimeout(() => (approve.disabled = false), GUARD_MS);
}

/** Start writing an answer. */
export function begin(outcome) {
  if (!buttonFor(outcome)) return;
  setMode(outcome);
  const field = outcome === "correct" ? correctionFields().find((each) => each.type !== "checkbox" && each.checkVisibility()) : null;
  (field ?? reasonField()).focus();
}

export function press(outcome) {
  if (buttonFor(outcome) && !buttonFor(outcome).disabled) form().requestSubmit(buttonFor(outcome));
}

/** Whether the answer can go as it stands. If not, the form now asks for what is missing. */
export function isComplete(outcome) {
  if (outcome === "approve" ? isEdited() : mode() !== outcome) {
    begin(outcome === "approve" ? "correct" : outcome);
    return false;
  }
  const needsReason = outcome !== "approve" || "reasonRequired" in form().dataset;
  if (!needsReason || reasonField().value.trim()) return true;
  if (mode() === outcome && document.activeElement === reasonField()) {
    reasonField().setCustomValidity("Write a reason. The agent will read it.");
    reasonField().reportValidity();
    reasonField().setCustomValidity("");
  }
  setMode(outcome);
  reasonField().focus();
  return false;
}

export function ballot(outcome) {
  const body = new URLSearchParams(new FormData(form()));
  body.set("outcome", outcome);
  if (outcome === "approve") body.delete("keep");
  return body;
}

export function forgetEdits() {
  const draft = draftOf(form().dataset.draft);
  for (const { name } of correctionFields()) delete draft[name];
  saveDraft(form().dataset.draft, draft);
}

export function useReason(text) {
  reasonField().value = text;
  reasonField().dispatchEvent(new Event("input", { bubbles: true }));
  reasonField().focus();
}

/** Step through the reasons used before, as through a shell's history. Never over what the reviewer wrote. */
export function recall(step) {
  const reasons = ["", ...chips().map((chip) => chip.textContent)];
  const at = reasons.indexOf(reasonField().value);
  if (at >= 0) useReason(reasons.at((at + step) % reasons.length));
  return at >= 0;
}
