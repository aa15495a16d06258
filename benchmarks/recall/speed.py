"""Search times, query embedding included. Contestants take turns ten queries at a time, so noise hits all alike."""

import random
from collections import defaultdict
from contextlib import ExitStack
from statistics import mean, median

import numpy as np

from benchmarks.recall import locomo
from benchmarks.recall.corpus import Size
from benchmarks.recall.stores import PEERS, Stores
from benchmarks.recall.worker import Worker

TURN = 10
WARM_UP = 20
WRITES = 30


def contestants(size: Size) -> tuple[str, ...]:
    return ("pgvector",) if size.name == "1m" else ("sqlite", "postgres", *PEERS)


def load(stores: Stores, size: Size) -> None:
    for name in contestants(size):
        stores.prepare(name, size)


def report(stores: Stores, size: Size, count: int) -> None:
    questions = [question for number in locomo.TEST for question, _ in locomo.read(stores.archive, number).questions]
    chance = random.Random(0)
    asked = [(chance.randint(1, size.users), question) for question in chance.sample(questions, WARM_UP + count)]
    with ExitStack() as stack:
        workers = {name: stack.enter_context(stores.opened(name, size)) for name in contestants(size)}
        ours = [name for name in workers if name not in PEERS]
        first = {name: workers[name].call("search", *asked[0])[1] for name in ours}
        # Every user is searched once beforehand, so that the peak counts all of their memories.
        for name in ours:
            for user in range(1, size.users + 1):
                workers[name].call("search", user, asked[0][1], "keyword")
        calls = {name: (worker, "search") for name, worker in workers.items()} | {
            "embedding": (workers[ours[0]], "embed")
        }
        _take_turns(calls, asked[:WARM_UP])
        times, hits = _take_turns(calls, asked[WARM_UP:])

        print(f"\n{size.memories:,} memories, {size.users:,} user(s), {count} queries\n")
        print(
            "| Store | p50 ms | p95 ms | hits | after a write, p50 ms | first search, ms | peak MB |\n"
            + "|---" * 7
            + "|"
        )
        for name, taken in times.items():
            cells = [name, f"{median(taken):.2f}", f"{np.percentile(taken, 95):.2f}", f"{mean(hits[name]):.1f}"]
            if name in ours:
                after_write = _after_writes(workers[name], asked[WARM_UP:][:WRITES])
                cells += [f"{after_write:.2f}", f"{first[name]:.0f}", f"{workers[name].call('peak_megabytes')[0]:.0f}"]
            print(f"| {' | '.join(cells + [''] * (7 - len(cells)))} |", flush=True)


def report_agreement(stores: Stores, size: Size, count: int) -> None:
    """How much of the exact top ten the pgvector back end finds, over the same rows."""
    questions = [question for question, _ in locomo.read(stores.archive, locomo.TEST[0]).questions][:count]
    with stores.opened("pgvector", size) as ours, stores.opened("pgvector", size, backend="embedded") as exact:
        shared = [{*ours.call("search", 1, each)[0]} & {*exact.call("search", 1, each)[0]} for each in questions]
    print(
        f"\nAt {size.memories:,}, pgvector finds {mean(map(len, shared)):.1f} of the exact ten ({len(shared)} queries)."
    )


def _take_turns(
    calls: dict[str, tuple[Worker, str]], asked: list[tuple[int, str]]
) -> tuple[dict[str, list[float]], dict[str, list[int]]]:
    times, hits = defaultdict(list), defaultdict(list)
    for start in range(0, len(asked), TURN):
        for name, (worker, method) in calls.items():
            for user, query in asked[start : start + TURN]:
                found, milliseconds = worker.call(method, user, query)
                times[name].append(milliseconds)
                hits[name].append(len(found))
    return times, hits


def _after_writes(worker: Worker, asked: list[tuple[int, str]]) -> float:
    times = []
    for user, query in asked:
        worker.call(
            "write", user, f"Follow-up {random.getrandbits(32)}: the customer will call back about the invoice."
        )
        times.append(worker.call("search", user, query)[1])
    return median(times)
