from collections.abc import Sequence
from typing import Protocol

from lessons.recall.entries import Head, Home
from lessons.recall.query import Filter, Probe, Query
from lessons.recall.ranking import Candidates


class View(Protocol):
    """The memories of a few homes, level with the database as of `head` or later."""

    def __init__(self, head: Head, homes: Sequence[Home], model: str) -> None: ...

    def candidates(self, query: Query, only: Filter, count: int) -> tuple[Probe, list[Candidates]]:
        """Weigh the query by these homes alone, and give the best `count` or more that pass the filter."""

    def records(self, ids: list[int]) -> dict[int, bytes]:
        """Those of `hits.records` that it holds."""

    def newest(self, only: Filter, count: int) -> list[int]: ...
