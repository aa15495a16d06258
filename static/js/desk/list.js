// The rows of the queue: which is open, which are selected, and taking in new ones without moving the rest.
const listing = () => document.getElementById("listing");
const allRows = () => [...listing().querySelectorAll("li[data-id]")];
const boxOf = (row) => row?.querySelector("input[type=checkbox]");
/** Ruled on here, and not yet recorded. */
const held = new Set();

export const position = () => Number(listing().dataset.position);
export const firstSeq = () => allRows()[0]?.dataset.seq ?? "";
export const rowOf = (id) => allRows().find((row) => row.dataset.id === id);

/** The ids above (nearest first) or below a row. From a proposal that is not listed, every row is below. */
export function beside(id, step) {
  const rows = allRows();
  const at = rows.findIndex((row) => row.dataset.id === id);
  const side = step > 0 ? rows.slice(at + 1) : rows.slice(0, Math.max(at, 0)).reverse();
  return side.filter((row) => !row.hidden).map((row) => row.dataset.id);
}

/** What to open after ruling on `id`: the rows that still want this reviewer, downward and then upward. */
export function following(id) {
  return [...beside(id, 1), ...beside(id, -1)].filter((each) => !held.has(each) && "open" in rowOf(each).dataset);
}

export function mark(id) {
  for (const row of allRows()) {
    if (row.matches(".gone") && row.dataset.id !== id) row.remove();
    row.querySelector("a").ariaCurrent = row.dataset.id === id ? "true" : null;
  }
}

export function hold(id, isHeld) {
  held[isHeld ? "add" : "delete"](id);
  redraw();
}

export function redraw() {
  const rows = allRows();
  for (const row of rows) {
    const isHeld = held.has(row.dataset.id);
    row.classList.toggle("held", isHeld);
    row.hidden = isHeld && !("stays" in row.dataset);
    if (isHeld && boxOf(row)) boxOf(row).checked = false;
  }
  const { count } = listing().dataset;
  document.getElementById("count").textContent = count.endsWith("+") ? count : count - rows.filter((row) => row.hidden).length;
  const selected = document.getElementById("selected-count");
  if (selected) selected.textContent = rows.filter((row) => boxOf(row)?.checked).length;
}

export function toggle(id) {
  boxOf(rowOf(id))?.click();
}

export function toggleAll() {
  const boxes = allRows().filter((row) => !row.hidden).map(boxOf).filter(Boolean);
  const checked = !boxes.every((box) => box.checked);
  for (const box of boxes) box.checked = checked;
  redraw();
}

export function replace(fresh, openId) {
  const before = new Map(allRows().map((row) => [row.dataset.id, row]));
  const after = new Map([...fresh.querySelectorAll("li[data-id]")].map((row) => [row.dataset.id, row]));
  const scroller = listing().parentElement;
  const top = Math.max(scroller.getBoundingClientRect().top, 0);
  const anchor = [...before.values()].find((row) => !row.hidden && after.has(row.dataset.id) && row.getBoundingClientRect().top >= top);
  const anchorTop = anchor?.getBoundingClientRect().top;
  const focused = document.activeElement;
  const focusedRow = focused.closest("#listing li");

  for (const [id, row] of after) {
    if (!before.has(id)) row.classList.add("arrived");
    if (boxOf(row) && boxOf(before.get(id))?.checked) boxOf(row).checked = true;
  }
  // A row that somebody else settled stays, struck out, for as long as it is being read.
  if (before.has(openId) && !after.has(openId)) {
    const gone = before.get(openId).cloneNode(true);
    gone.className = "gone";
    delete gone.dataset.open;
    gone.querySelector(".tick")?.remove();
    const next = beside(openId, 1).find((id) => after.has(id));
    fresh.querySelector("ol").insertBefore(gone, after.get(next) ?? null);
  }
  listing().replaceWith(fresh);
  mark(openId);
  redraw();
  if (anchor) scroller.scrollTop += after.get(anchor.dataset.id).getBoundingClientRect().top - anchorTop;
  if (focusedRow) after.get(focusedRow.dataset.id)?.querySelector(focused.localName)?.focus({ preventScroll: true });
}
