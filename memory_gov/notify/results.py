from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """How one attempt to send went."""

    delivered: bool
    outcome: str
    retry_after: float = 0  # Seconds that the receiver asked to be left alone.
    gone: bool = False  # The receiver wants nothing more.
