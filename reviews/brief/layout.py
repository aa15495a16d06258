"""Lays a brief out within a budget. No database here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

HEADINGS = {
    "rulings": "Rulings in this case, newest first",
    "constraints": "Constraints in force",
    "waiting": "Still waiting for review (not approved)",
    "invariants": "Invariants",
    "lessons": "Lessons",
    "facts": "Reviewed facts of this case",
    "preferences": "Preferences",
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


def lay_out(entries: Sequence[Entry], budget: int) -> Layout:
    """Cut from the end until it fits. Essential entries stay even if they alone pass the budget."""
    kept = sorted(entries, key=lambda entry: list(HEADINGS).index(entry.section))
    omitted: Counter[str] = Counter()
    size = len(_render(kept, omitted))
    for index in reversed(range(len(kept))):
        if size <= budget and len(_render(kept, omitted)) <= budget:
            break
        if not kept[index].essential:
            entry = kept.pop(index)
            omitted[entry.section] += 1
            size -= len(entry.text) + 1
    return Layout(_render(kept, omitted), kept, dict(omitted))


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def _render(entries: Sequence[Entry], omitted: Counter[str]) -> str:
    blocks = [
        "\n".join([f"## {heading}", *lines])
        for section, heading in HEADINGS.items()
        if (lines := [entry.text for entry in entries if entry.section == section])
    ]
    if omitted:
        blocks.append("Left out to fit: " + ", ".join(f"{name} ({count})" for name, count in omitted.items()) + ".")
    return "\n\n".join(blocks) or EMPTY
