// Keeps what is typed in a form marked data-draft across navigation, reloads and an expired sign-in.
const TYPED = "textarea, input[type=text]";
const keyOf = (field) => `draft:${field.form.dataset.draft}:${field.name}`;

document.addEventListener("input", ({ target }) => {
  if (target.form?.dataset.draft && target.matches(TYPED)) sessionStorage.setItem(keyOf(target), target.value);
});

export function restoreDrafts(root) {
  for (const field of root.querySelectorAll(`form[data-draft] :is(${TYPED})`)) {
    const draft = sessionStorage.getItem(keyOf(field));
    if (draft === null || draft === field.value) continue;
    field.value = draft;
    field.closest("details")?.setAttribute("open", "");
  }
}
