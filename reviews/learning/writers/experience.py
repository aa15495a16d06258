from dataclasses import dataclass


@dataclass(frozen=True)
class Experience:
    """The three parts of a complete episode, and who gave the feedback."""

    goal: str
    actions: str
    feedback: str
    source: str


def shortened(text: str, length: int) -> str:
    """At most `length` characters, cut at a word where there is one, and marked as cut."""
    if len(text) <= length:
        return text
    cut = text[: length - 1]
    return (cut.rpartition(" ")[0] if " " in cut[length // 2 :] else cut) + "…"
