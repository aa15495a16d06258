import statistics
import time
from collections.abc import Callable, Mapping

WARM_UP = 30


def side_by_side(tasks: Mapping[str, Callable[[int], object]], rounds: int) -> dict[str, list[float]]:
    """Milliseconds for each task. They take turns, so a slow moment on the machine falls on all of them."""
    times: dict[str, list[float]] = {name: [] for name in tasks}
    for number in range(WARM_UP + rounds):
        for name, task in tasks.items():
            start = time.perf_counter()
            task(number)
            times[name].append((time.perf_counter() - start) * 1000)
    return {name: each[WARM_UP:] for name, each in times.items()}


def report(times: Mapping[str, list[float]], *, against: str | None = None) -> None:
    for name, each in times.items():
        median, p95 = statistics.median(each), statistics.quantiles(each, n=20)[-1]
        ratio = f"  {median / statistics.median(times[against]):.2f} x {against}" if against not in (None, name) else ""
        print(f"  {name:<34} p50 {median:7.2f} ms  p95 {p95:7.2f} ms{ratio}", flush=True)
