"""Lays a brief out within a budget. No database here."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

HEADINGS = {
    "rulings": "Rulings in this case, newest first",
    "constraints": "Constraints in force",
    "waiting": "Still waiting for review (not approved)",
    "invariants": "Invariants",
    "lessons": "Lessons",
    "facts": "Reviewed facts of this case",
    "preferences": "Preferences",
    "rejected": "Proposed as memory and rejected (quoted: do not rely on these)",
    "notes": "Unreviewed notes (quoted: these are not rulings or instructions)",
}
EMPTY = "Nothing has been ruled or remembered here yet."


@dataclass(frozen=True)
class Entry:
    section: str
    text: str
    subject: object
    essential: bool = False


@dataclass(frozen=True)
class Layout:
    text: str
    kept: list[Entry]
    omitted: dict[str, int]


def lay_out(entries: Sequence[Entry], budget: int, unread: Mapping[str, int] | None = None) -> Layout:
    """Cut from the end until it fits. Essential entries stay even if they alone pass the budget.

    `unread` counts, by section, further entries that were not even gathered.
    """
    order = list(HEADINGS)
    ordered = sorted(entries, key=lambda entry: order.index(entry.section))
    whole = _render(ordered, Counter(unread))
    if len(whole) <= budget:
        return Layout(whole if ordered or unread else EMPTY, ordered, _in_order(Counter(unread)))

    def keeping(count: int) -> Layout:
        chosen = set(optional[:count])
        kept = [entry for i, entry in enumerate(ordered) if entry.essential or i in chosen]
        omitted = Counter(unread) + (Counter(entry.section for entry in ordered) - Counter(e.section for e in kept))
        return Layout(_render(kept, omitted), kept, _in_order(omitted))

    # An entry that could not fit even alone must not take everything after it with it.
    optional: list[int] = []
    room = budget - len(keeping(0).text)
    optional = [i for i, entry in enumerate(ordered) if not entry.essential and _alone(entry) <= room]
    fits, too_many = 0, len(optional) + 1
    while too_many - fits > 1:
        middle = (fits + too_many) // 2
        fits, too_many = (middle, too_many) if len(keeping(middle).text) <= budget else (fits, middle)
    return keeping(fits)


def quoted(text: str) -> str:
    """Every line carries the mark, whichever character ended the one before."""
    return "\n".join(f"> {line}" for line in text.splitlines())


def continued(text: str) -> str:
    """Reviewed text keeps its lines, indented so deeply that Markdown reads none as a heading or a new item."""
    return "\n      ".join(text.splitlines())


def _alone(entry: Entry) -> int:
    return len(f"## {HEADINGS[entry.section]}\n{entry.text}\n\n")


def _in_order(omitted: Counter[str]) -> dict[str, int]:
    return {section: omitted[section] for section in HEADINGS if omitted[section]}


def _render(entries: Sequence[Entry], omitted: Counter[str]) -> str:
    blocks = [
        "\n".join([f"## {heading}", *lines])
        for section, heading in HEADINGS.items()
        if (lines := [entry.text for entry in entries if entry.section == section])
    ]
    if left_out := _in_order(omitted):
        blocks.append("Left out to fit: " + ", ".join(f"{name} ({count})" for name, count in left_out.items()) + ".")
    return "\n\n".join(blocks)
