"""Telling a new suggestion from an agent reading its brief back, which would fill memory with copies of itself."""

import re
from contextlib import suppress

from lessons.models import Memory
from lessons.services import content_hash
from memory_gov.access.scopes import Scope
from memory_gov.core.text import fold
from reviews.brief.layout import HEADINGS
from reviews.learning.suggestion_parser import TooMuchText, parse_suggestions

MAX_LINES = 50
BULLET = re.compile(r"\s*(?:[-*>] ?)*")
LABEL = re.compile(r"\[[^\]]{1,80}\] |\([^)]{1,80}\) |The (?:user|reviewer): ")


class Echoes:
    """`text in Echoes(scope)` says whether the text only repeats what an agent in that scope can already read."""

    def __init__(self, scope: Scope) -> None:
        self.project = scope.project
        user = scope.user or (scope.case.end_user if scope.case else None)
        self.memories = Memory.objects.in_force().visible_in(Scope(scope.project, scope.case, user))
        # An outsider's note may itself hold a marker, which comes back when the agent quotes the note.
        self.planted: set[str] = set()
        notes = self.memories.exclude(scope="project").filter(current__content__icontains="suggestion")
        for content in notes.values_list("current__content", flat=True):
            with suppress(TooMuchText):
                self.planted |= {fold(found.content) for found in parse_suggestions(content).suggestions}

    def __contains__(self, text: str) -> bool:
        lines = [line for line in text.split("\n") if line.strip()]
        if fold(text) in self.planted or any(f"## {heading}" in lines for heading in HEADINGS.values()):
            return True
        return self._is_memory(text) or (1 < len(lines) <= MAX_LINES and all(map(self._is_memory, lines)))

    def _is_memory(self, text: str) -> bool:
        bare = " ".join(BULLET.sub("", line, count=1) for line in text.split("\n"))
        unlabelled = bare[label.end() :] if (label := LABEL.match(bare)) else bare
        hashes = {content_hash(self.project, spelling) for spelling in (text, bare, unlabelled)}
        return self.memories.filter(current__content_hash__in=hashes).exists()
