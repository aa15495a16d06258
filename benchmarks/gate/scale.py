"""The gate over HTTP with 100,000 and with 1,000,000 proposals behind it, on two servers that take turns."""

import secrets
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.gate.stage import Client, Stage
from benchmarks.gate.timing import report, side_by_side

SIZES = (100_000, 1_000_000)


def filled(work: Path, postgres: str | None, size: int) -> Stage:
    stage = Stage(work / f"{'postgres' if postgres else 'sqlite'}_{size}", postgres)
    if not (stage.folder / "filled").exists():
        with stage.empty().serving() as server:
            client = Client(server)
            _pause(client, "ran")
            client.ask("waiting", "wait")
            client.rule(client.ask("denied", "wait"), "reject")
        stage.run("benchmarks.gate.filling", str(size))
        (stage.folder / "filled").touch()
    return stage


def measure(stages: dict[int, Stage]) -> None:
    run = secrets.token_hex(4)
    tasks: dict[str, Callable[[Client, int], object]] = {
        "waiting call": lambda client, _: client.ask("waiting", "wait"),
        "denied call": lambda client, _: client.ask("denied", "deny"),
        "ask, rule, resume": lambda client, number: _pause(client, f"{run}-{number}"),
    }
    with ExitStack() as stack:
        clients = {size: Client(stack.enter_context(stage.serving())) for size, stage in stages.items()}
        for name, task in tasks.items():
            sized = {f"{name} at {size:,}": partial(task, client) for size, client in clients.items()}
            report(side_by_side(sized, 300), against=next(iter(sized)))


def _pause(client: Client, case: str) -> None:
    client.rule(client.ask(case, "wait"), "approve")
    client.ask(case, "allow")
