"""The verbs that events may use. Each app registers its own in a `verbs` module."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

# verb -> what the actor did, as the rest of a sentence. {names} are filled from the event's data.
VERBS: dict[str, str] = {}


def register(verbs: Mapping[str, str]) -> None:
    VERBS.update(verbs)


def describe(verb: str, data: Mapping[str, Any]) -> str:
    return VERBS.get(verb, verb).format_map(defaultdict(lambda: "…", data))
