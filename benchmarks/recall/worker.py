"""Each contestant lives in a process of its own, and times itself. Calls travel as lines of JSON."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[2]


class Worker:
    def __init__(self, python: str | Path, module: str, *arguments: object, env: dict[str, str] | None = None) -> None:
        self._process = subprocess.Popen(
            [python, "-m", f"benchmarks.recall.{module}", *map(str, arguments)],
            cwd=ROOT,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def call(self, method: str, *arguments: object) -> tuple[Any, float]:
        """The method's result, and the milliseconds it took."""
        assert self._process.stdin
        assert self._process.stdout
        print(json.dumps([method, arguments]), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise SystemExit(f"A contestant stopped during {method}; its error is above.")
        result, milliseconds = json.loads(line)
        return result, milliseconds

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()


def serve(contestant: object) -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # whatever a library prints must not pass for a reply
    for line in sys.stdin:
        method, arguments = json.loads(line)
        start = time.perf_counter()
        result = getattr(contestant, method)(*arguments)
        print(json.dumps([result, (time.perf_counter() - start) * 1000]), file=replies, flush=True)
