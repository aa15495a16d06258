// Small comforts for every page. Each page also works without them.
import { restoreDrafts } from "./drafts.js";
import { localiseTimes } from "./times.js";
import { showDelayedToast, toast } from "./toasts.js";

function prepare(root) {
  localiseTimes(root);
  restoreDrafts(root);
  root.querySelector("[role=alert]")?.scrollIntoView({ block: "nearest" });
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = dataset.theme = dark ? "light" : "dark";
}

async function copy(source) {
  getSelection().selectAllChildren(source);
  await navigator.clipboard?.writeText(source.textContent);
  toast(navigator.clipboard ? "Copied." : "Selected. Copy it with your keyboard.", "success");
}

document.addEventListener("click", (event) => {
  event.target.closest(".toast:not(.held)")?.remove();
  const data = event.target.closest("button")?.dataset ?? {};
  if (data.confirm && !confirm(data.confirm)) event.preventDefault();
  if (data.copy) copy(document.getElementById(data.copy));
  if ("themeSwitch" in data) switchTheme();
});
document.addEventListener("change", ({ target }) => target.matches("[data-submits]") && target.form.requestSubmit());

// An error page is never swapped into the page, where it would replace what was typed.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { xhr } = detail;
  const refusal = new URLSearchParams(xhr.getResponseHeader("X-Refusal") ?? "").get("message");
  if (xhr.status >= 400 && (refusal || !detail.shouldSwap || /^\s*<!doctype/i.test(xhr.responseText))) {
    detail.shouldSwap = false;
    toast(refusal ?? "That did not go through. Reload the page and try again; what you typed is kept.");
  }
});
document.addEventListener("htmx:sendError", () => toast("The server cannot be reached. What you typed is kept."));
document.addEventListener("htmx:load", ({ target }) => target !== document.body && prepare(target));

prepare(document);
showDelayedToast();
// On a phone the navigation is one row that scrolls sideways.
const here = document.querySelector(".sidebar [aria-current]");
if (here) here.parentElement.scrollLeft = here.offsetLeft - (here.parentElement.clientWidth - here.clientWidth) / 2;
