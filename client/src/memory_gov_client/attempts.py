"""Tells a deliberate repeat from a resumed call, where no framework supplies a call id.

Such calls all share the unnamed attempt, so any process resumes the newest. Once this process has delivered a
proposal's final answer, making the call again names that proposal in `repeats`, and the gate starts afresh.
"""

import threading
from typing import Protocol


class Delivered(Protocol):
    """The proposal whose final answer was last delivered, by a digest of the call."""

    def get(self, call: str) -> str | None: ...

    def set(self, call: str, proposal_id: str) -> None: ...


class DeliveredInMemory:
    """Forgetting is safe: the call then gets its old answer once more, and the tool does not run."""

    LIMIT = 10_000

    def __init__(self) -> None:
        self._proposals: dict[str, str] = {}
        self._lock = threading.Lock()

    def get(self, call: str) -> str | None:
        return self._proposals.get(call)

    def set(self, call: str, proposal_id: str) -> None:
        with self._lock:
            self._proposals.pop(call, None)
            self._proposals[call] = proposal_id
            if len(self._proposals) > self.LIMIT:
                del self._proposals[next(iter(self._proposals))]
