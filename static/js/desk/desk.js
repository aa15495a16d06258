// Moving between proposals, and keeping the page current. Every answer of the server is a snapshot, taken in here.
import { toast } from "../toasts.js";
import * as list from "./list.js";
import * as pane from "./pane.js";
import { startReading } from "./reading.js";
import * as ruling from "./ruling.js";
import { parse, request } from "./server.js";

const POLL_MS = 3000;
const AHEAD = 2;
const { queue, changes } = document.getElementById("desk").dataset;
/** Panes by id, as they stood at the list's position. */
const panes = new Map();
/** The proposal that is open, or on its way. */
let target = pane.openId();
let [syncing, queued] = [null, null];

export const targetId = () => target;
export const isSettledOnScreen = () => target === pane.openId();

/** `path` under the page's filters, asking for the open proposal and those after it. */
export function snapshotUrl(path) {
  const url = new URL(new URL(path, location.href).pathname + location.search, location.href);
  url.searchParams.set("since", list.position());
  url.searchParams.set("first", list.firstSeq());
  for (const id of [target, ...list.following(target).slice(0, AHEAD)].filter(Boolean)) {
    url.searchParams.append("pane", id);
    if (panes.has(id)) url.searchParams.append("cached", id);
  }
  return url;
}

export async function exchange(path, options) {
  const filters = location.search;
  const snapshot = await request(snapshotUrl(path), options);
  for (const { text, level } of snapshot?.messages ?? []) toast(text, level);
  // Answers can overtake one another, and the filters may have changed meanwhile.
  if (snapshot && filters === location.search && snapshot.position >= list.position()) takeIn(snapshot);
  return snapshot;
}

function takeIn(snapshot) {
  if (snapshot.listing) {
    panes.clear();
    list.replace(parse(snapshot.listing), pane.openId());
    const banner = parse(snapshot.banner);
    const shown = document.getElementById("stop-banner");
    if (!shown.isEqualNode(banner)) shown.replaceWith(banner);
  }
  for (const [id, html] of Object.entries(snapshot.panes)) panes.set(id, html);
  if (isSettledOnScreen() && Object.hasOwn(snapshot.panes, target)) pane.refresh(panes.get(target));
  if (!target && list.following().length) open(list.following()[0], { quietly: true, guarded: true });
}

/** One request at a time, and one more for whatever was asked meanwhile. */
export function sync() {
  if (!syncing) return (syncing = fetchNews().finally(() => (syncing = null)));
  return (queued ??= syncing.then(() => {
    queued = null;
    return sync();
  }));
}

async function fetchNews() {
  const offline = document.getElementById("offline");
  try {
    await exchange(changes);
    offline.hidden = true;
  } catch {
    offline.hidden = false;
  }
}

/** `quietly` leaves the address, the focus and a phone's view of the list alone. `html` stands in for the server's. */
export async function open(id, { html, push = false, quietly = false, guarded = false } = {}) {
  target = id;
  list.mark(id);
  if (!quietly) list.rowOf(id)?.scrollIntoView({ block: "nearest" });
  pane.setLoading(Boolean(id) && !html && !panes.has(id));
  if (!id) {
    pane.clear();
    return arrive(queue, "Queue", false);
  }
  if (!html && !panes.has(id)) await sync();
  if (!html && !panes.has(id) && target === id) await sync(); // The first answer may have been overtaken.
  if (target !== id) return;
  pane.setLoading(false);
  if (!html && !panes.has(id)) {
    list.mark((target = pane.openId()));
    return void toast("That proposal could not be loaded. Try again.");
  }
  pane.show(html ?? panes.get(id));
  ruling.prepare({ guarded });
  if (quietly) return startReading(id);
  pane.attend();
  arrive(pane.url(), pane.title(), push);
  const next = list.following(id)[0];
  if (next && !panes.has(next)) sync();
}

function arrive(path, title, push) {
  startReading(target);
  document.title = `${title} · memory-gov`;
  // Marked as htmx's, so that going back loads the address afresh: it holds the filters and the open proposal.
  if (push) history.replaceState({ htmx: true }, "");
  history[push ? "pushState" : "replaceState"]({ htmx: true }, "", path + location.search);
}

/** After the server has drawn the list and the first proposal itself. */
export function adopt() {
  panes.clear();
  target = pane.openId();
  list.redraw();
  list.rowOf(target)?.scrollIntoView({ block: "nearest" });
  pane.showUnsentReason();
  ruling.prepare();
  startReading(target);
  return sync();
}

export async function keepCurrent() {
  if (!document.hidden) await sync();
  setTimeout(keepCurrent, POLL_MS);
}
