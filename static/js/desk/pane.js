// The open proposal.
import { draftOf, restoreDrafts } from "../drafts.js";
import { localiseTimes } from "../times.js";
import { parse } from "./server.js";

const detail = () => document.getElementById("detail");
const article = () => detail().querySelector(".proposal");

export const openId = () => article()?.dataset.id;
export const isOutdated = () => article()?.querySelector(".news").hidden === false;
export const title = () => article().dataset.title;
export const url = () => article().dataset.url;

export function setLoading(isLoading) {
  detail().ariaBusy = isLoading ? "true" : null;
}

export function show(html) {
  const fresh = parse(html);
  detail().replaceChildren(fresh);
  detail().scrollTop = 0;
  localiseTimes(fresh);
  restoreDrafts(fresh);
  showUnsentReason();
  htmx.process(fresh);
}

export function clear() {
  detail().replaceChildren();
  detail().classList.remove("chosen");
}

/** On a phone the proposal now takes the place of the list. With the focus in it, Space scrolls it. */
export function attend({ focus = true } = {}) {
  detail().classList.add("chosen");
  scrollTo(0, 0);
  if (focus) leaveField();
}

export function leaveField() {
  document.activeElement.blur();
  article()?.querySelector(".title").focus({ preventScroll: true });
}

/** Bring the margins up to date. What is being ruled on never changes under the reader: they are told instead. */
export function refresh(html) {
  const [shown, fresh] = [article(), parse(html)];
  if (fresh.dataset.state !== shown.dataset.state) {
    const news = shown.querySelector(".news");
    news.hidden = false;
    if (news.firstChild.textContent !== fresh.dataset.news.trim()) news.firstChild.textContent = fresh.dataset.news.trim();
    return;
  }
  localiseTimes(fresh);
  for (const part of shown.querySelectorAll("[data-live]")) {
    const update = fresh.querySelector(`[data-live="${part.dataset.live}"]`);
    const inUse = part.contains(document.activeElement) || (!getSelection().isCollapsed && getSelection().containsNode(part, true));
    if (update && !inUse && (update.textContent !== part.textContent || part.querySelector("select"))) part.replaceWith(update);
  }
}

/** A reason that was typed for a proposal which has since been settled by somebody else. */
export function showUnsentReason() {
  const box = article()?.querySelector(".unsent");
  const reason = box && draftOf(openId()).reason?.trim();
  if (!reason || article().querySelector("[data-live=outcome]").textContent.includes(reason)) return;
  box.hidden = false;
  box.querySelector("textarea").value = reason;
}
