"""One durable pause in process (ask, rule, resume), beside LangGraph's interrupt and resume on the same database."""

import json
import sqlite3
from typing import Any, TypedDict

import django

django.setup()

from django.conf import settings  # noqa: E402
from django.db import connection  # noqa: E402
from langgraph.checkpoint.postgres import PostgresSaver  # noqa: E402
from langgraph.checkpoint.sqlite import SqliteSaver  # noqa: E402
from langgraph.graph import START, StateGraph  # noqa: E402
from langgraph.types import Command, interrupt  # noqa: E402
from psycopg import Connection  # noqa: E402
from psycopg.rows import dict_row  # noqa: E402

from benchmarks.gate.stage import refund  # noqa: E402
from benchmarks.gate.timing import report, side_by_side  # noqa: E402
from memory_gov.access.actors import Actor  # noqa: E402
from memory_gov.access.api.auth import find_key  # noqa: E402
from memory_gov.access.models import User  # noqa: E402
from memory_gov.settings.environment import text  # noqa: E402
from reviews import gate  # noqa: E402
from reviews.services.voting import Ballot, cast_vote  # noqa: E402

key = find_key(json.loads((settings.DATA_DIR / "keys.json").read_text())["agent"])
agent, reviewer = Actor.of_key(key), Actor(User.objects.get())


def ours(number: int) -> None:
    asked = gate.Ask(**refund(f"case-{number}"))
    waiting = gate.ask(key.project, asked, by=agent)
    assert waiting.proposal
    assert waiting.verdict == "wait"
    cast_vote(waiting.proposal, Ballot("approve"), by=reviewer)
    assert gate.ask(key.project, asked, by=agent).verdict == "allow"


class State(TypedDict, total=False):
    args: dict[str, Any]
    approved: bool


def checkpointer() -> SqliteSaver | PostgresSaver:
    if connection.vendor == "sqlite":
        database = sqlite3.connect(connection.settings_dict["NAME"], check_same_thread=False)
        database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
        return SqliteSaver(database)
    # As PostgresSaver.from_conn_string connects.
    server = Connection.connect(text("DATABASE_URL"), autocommit=True, prepare_threshold=0, row_factory=dict_row)
    print(" ", server.execute("SELECT name, setting FROM pg_settings WHERE name = 'fsync'").fetchone())
    return PostgresSaver(server)


saver = checkpointer()
saver.setup()
builder = StateGraph(State).add_node("refund", lambda state: {"approved": interrupt(state["args"])})
graph = builder.add_edge(START, "refund").compile(checkpointer=saver)


def langgraph(number: int) -> None:
    config: Any = {"configurable": {"thread_id": f"case-{number}"}}
    assert "__interrupt__" in graph.invoke({"args": refund("")["args"]}, config, durability="sync")
    assert graph.invoke(Command(resume=True), config, durability="sync")["approved"]


if __name__ == "__main__":
    report(side_by_side({"memory-gov": ours, "LangGraph": langgraph}, 300), against="memory-gov")
