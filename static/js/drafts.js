// Keeps what is entered in a form marked data-draft across navigation, reloads and an expired sign-in.
const keyOf = (draft) => `draft:${draft}`;
const isTicked = (field) => field.type === "checkbox" || field.type === "radio";
const namesakes = (field) => [...field.form.elements].filter(({ name }) => name === field.name);

/** Only the fields that were touched, by name. */
export const draftOf = (draft) => JSON.parse(sessionStorage.getItem(keyOf(draft)) ?? "{}");
export const dropDraft = (draft) => sessionStorage.removeItem(keyOf(draft));
export const saveDraft = (draft, values) => sessionStorage.setItem(keyOf(draft), JSON.stringify(values));

document.addEventListener("input", ({ target: field }) => {
  const draft = field.form?.dataset.draft;
  if (!draft || !field.name) return;
  const value = isTicked(field) ? namesakes(field).filter((each) => each.checked).map((each) => each.value) : field.value;
  saveDraft(draft, { ...draftOf(draft), [field.name]: value });
});

// The script that sends a ruling drops its draft itself, once it is recorded.
document.addEventListener("submit", (event) => {
  if ("signsOut" in event.target.dataset) sessionStorage.clear();
  if (!event.defaultPrevented && event.target.dataset.draft) dropDraft(event.target.dataset.draft);
});
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const draft = detail.requestConfig.elt.dataset?.draft;
  if (draft && detail.xhr.status < 300) dropDraft(draft);
});

export function restoreDrafts(root) {
  for (const form of root.querySelectorAll("form[data-draft]")) {
    const draft = draftOf(form.dataset.draft);
    for (const field of form.elements) {
      if (!Object.hasOwn(draft, field.name)) continue;
      const [property, value] = isTicked(field) ? ["checked", draft[field.name].includes(field.value)] : ["value", draft[field.name]];
      if (field[property] === value) continue;
      field[property] = value;
      for (let fold = field.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    }
  }
}
