"""A thousand agents waiting on one server process, and how soon a ruling reaches its own."""

import resource
import time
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
        times = {
            name: [_wake(ruler, waiting.pop(), answers.pop()) for _ in range(RULINGS)]
            for name, ruler in (("ruled in the same process", here), ("ruled in another process", elsewhere))
        }
        print("  From sending the vote until the agent has read `allow`:")
        report(times)


def _wake(ruler: Client, agent: Client, answer: Any) -> float:
    time.sleep(0.013)  # Out of step with the watcher's polling.
    start = time.perf_counter()
    ruler.send(f"/api/v1/proposals/{answer['proposal_id']}/votes", {"outcome": "approve"}, "member")
    assert agent.read()["verdict"] == "allow"
    took = (time.perf_counter() - start) * 1000
    ruler.read()
    return took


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
