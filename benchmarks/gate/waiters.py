"""A thousand agents waiting on one server process, and how soon a ruling reaches its own."""

import resource
import time
from datetime import datetime
from typing import Any

import psutil
import psycopg

from benchmarks.gate.stage import Client, Server, Stage, refund
from benchmarks.gate.timing import report

WAITERS, RULINGS = 1000, 100


def measure(stage: Stage) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))
    with stage.serving() as server, stage.serving() as other:
        here, elsewhere = Client(server), Client(other)
        elsewhere.get("/empty")
        answers = [here.ask(f"case-{number}", "wait") for number in range(WAITERS)]
        print(f"  idle:    {_footprint(stage, server)}")
        waiting = [Client(server) for _ in answers]
        for number, client in enumerate(waiting):
            client.send("/api/v1/gate", refund(f"case-{number}") | {"wait": 55})
        _until_quiet(server)
        print(f"  waiting: {_footprint(stage, server)}")
        rulers = {"ruled in the same process": here, "ruled in another process": elsewhere}
        from_sending: dict[str, list[float]] = {name: [] for name in rulers}
        from_ruling: dict[str, list[float]] = {name: [] for name in rulers}
        for name, ruler in list(rulers.items()) * RULINGS:
            sent, ruled = _wake(ruler, waiting.pop(), answers.pop())
            from_sending[name].append(sent)
            from_ruling[name].append(ruled)
        print("  From the time on the ruling, which is before its commit, until the agent has read `allow`:")
        report(from_ruling)
        print("  From sending the vote:")
        report(from_sending)


def _wake(ruler: Client, agent: Client, answer: Any) -> tuple[float, float]:
    time.sleep(0.013)  # Out of step with the watcher's polling.
    start = time.perf_counter()
    ruler.send(f"/api/v1/proposals/{answer['proposal_id']}/votes", {"outcome": "approve"}, "member")
    woken = agent.read()
    took, now = time.perf_counter() - start, time.time()
    assert woken["verdict"] == "allow"
    ruler.read()
    return took * 1000, (now - datetime.fromisoformat(woken["ruling"]["at"]).timestamp()) * 1000


def _until_quiet(server: Server) -> None:
    while psutil.Process(server.pid).cpu_percent(interval=0.5) > 15:
        pass


def _footprint(stage: Stage, server: Server) -> str:
    process = psutil.Process(server.pid)
    if stage.postgres:
        with psycopg.connect(stage.postgres) as database:
            connections = sum(each.raddr[1:] == (database.info.port,) for each in process.net_connections())
    else:
        connections = sum(file.path.endswith("-wal") for file in process.open_files())
    return f"{process.memory_info().rss / 1e6:.0f} MB, {process.num_threads()} threads, {connections} connections"
