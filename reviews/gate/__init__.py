"""The one call that an agent makes before a guarded tool, and makes again to resume."""

from reviews.gate.answers import Answer, Ask, Verdict
from reviews.gate.asking import ask

__all__ = ["Answer", "Ask", "Verdict", "ask"]
