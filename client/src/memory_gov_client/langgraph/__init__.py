"""LangGraph: tools that pause the graph for review, and a store of governed memory."""

from .store import GovernedStore
from .tools import guard

__all__ = ["GovernedStore", "guard"]
