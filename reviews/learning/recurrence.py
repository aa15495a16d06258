"""Finding the corrections that reviewers keep making. The result is offered to people, and decides nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

LEAST_CASES = 3
LEAST_OVERLAP = 0.6
FILLER = frozenset(
    "a an and are at be by for from has have in is it its of on or please that the this to was we with you".split()  # noqa: SIM905
)
NEGATION = re.compile(r"\b(?:no|not|never|cannot|without)\b|n['’]t\b")


@dataclass(frozen=True)
class Correction:
    id: int
    case: int
    subject: str  # The tool, or the kind of memory change.
    reason: str
    edits: str = ""  # The corrected arguments and their new values, always spelt the same way.


def recurring(corrections: Iterable[Correction]) -> list[list[Correction]]:
    """Groups that span enough cases, the widest first.

    A correction joins the first group about its subject that began with the same edit or with nearly the same words.
    """
    groups: list[list[Correction]] = []
    sizes: list[int] = []
    by_edit: dict[tuple[str, str], int] = {}
    by_word: dict[tuple[str, bool, str], list[int]] = defaultdict(list)
    for correction in corrections:
        reason = correction.reason.casefold()
        words = {word.removesuffix("s") for word in re.findall(r"\w+", reason[:1_000]) if word not in FILLER}
        # "Always refund" and "never refund" share most of their words.
        keys = [(correction.subject, bool(NEGATION.search(reason)), word) for word in words]
        shared = Counter(chain.from_iterable(by_word[key] for key in keys))
        alike = (at for at, count in shared.items() if count / (len(words) + sizes[at] - count) >= LEAST_OVERLAP)
        found = by_edit.get((correction.subject, correction.edits), min(alike, default=None))
        if found is None:
            found = len(groups)
            groups.append([])
            sizes.append(len(words))
            for key in keys:
                by_word[key].append(found)
        groups[found].append(correction)
        if correction.edits:
            by_edit.setdefault((correction.subject, correction.edits), found)
    return sorted((group for group in groups if _cases(group) >= LEAST_CASES), key=_cases, reverse=True)


def _cases(group: list[Correction]) -> int:
    return len({correction.case for correction in group})
