"""Gate calls that change nothing, beside an empty view on the same server."""

from benchmarks.gate.stage import Client, Stage
from benchmarks.gate.timing import report, side_by_side


def measure(stage: Stage) -> None:
    with stage.serving() as server:
        client = Client(server)
        client.ask("waiting", "wait")
        client.rule(client.ask("denied", "wait"), "reject")
        tasks = {
            "empty view": lambda _: client.get("/empty"),
            "waiting call": lambda _: client.ask("waiting", "wait"),
            "denied call": lambda _: client.ask("denied", "deny"),
        }
        report(side_by_side(tasks, 1000), against="empty view")
