from typing import Protocol

from lessons.recall.vectors import Embedded


class EmbedderUnavailable(Exception):
    """No vectors can be had now. The message is shown to agents and members, so it names no path or secret."""


class Embedder(Protocol):
    name: str  # stored with every vector: vectors of different names are never compared

    def embed(self, texts: list[str]) -> list[Embedded]: ...
