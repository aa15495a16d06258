import multiprocessing
import signal

from memory_gov.core.chores import chore


@chore(every=0.25, place="worker")
def leave_with_parent() -> None:
    """A worker that outlived a killed `serve` would keep its port from the next one."""
    parent = multiprocessing.parent_process()
    if parent and not parent.is_alive():
        signal.raise_signal(signal.SIGTERM)
