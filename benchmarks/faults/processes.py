"""Starting and signalling the harness's own children. Nothing here looks a process up by name or by port."""

import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

PATIENCE_SECONDS = 600


class Stuck(Exception):
    """Something that has to happen did not."""


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise Stuck(f"Waited {PATIENCE_SECONDS} seconds for {what}.")
        time.sleep(0.1)


class Child:
    """A process whose output reaches its log through a pipe, which neither a full disk nor a size limit stops."""

    def __init__(self, command: list[str], log: Path, **options: Any) -> None:
        # In a group of its own, so that Ctrl-C reaches the harness alone.
        options |= {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT, "process_group": 0}
        self.popen = subprocess.Popen(command, stdout=subprocess.PIPE, **options)
        self.process = psutil.Process(self.popen.pid)
        self.first_lines: list[str] = []
        threading.Thread(target=self._copy, args=[log], daemon=True).start()

    @property
    def is_running(self) -> bool:
        return self.popen.poll() is None

    def family(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def kill(self) -> None:
        """SIGKILL it and all that it started. It is frozen first, so that it starts nothing new meanwhile."""
        with suppress(psutil.NoSuchProcess):
            self.process.suspend()
        kill(self.family())
        self.popen.wait()

    def _copy(self, log: Path) -> None:
        assert self.popen.stdout
        with self.popen.stdout as lines, log.open("ab", buffering=0) as file:
            for line in lines:
                file.write(line)
                if len(self.first_lines) < 50:
                    self.first_lines.append(line.decode(errors="replace"))


def kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: not living(processes), "killed processes to end")


def living(processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    """Zombies do not count: a container may have nothing that reaps them."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found
