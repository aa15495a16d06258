"""A database, a server on it, and a client that adds as little time of its own as it can."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg

PYTHON = [sys.executable, "-m"]


@dataclass
class Stage:
    """Under `folder` on SQLite, or a database of the same name on the PostgreSQL server at `postgres`."""

    folder: Path
    postgres: str | None

    @property
    def url(self) -> str:
        return urlsplit(self.postgres)._replace(path=f"/gate_{self.folder.name}").geturl() if self.postgres else ""

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {
            "DJANGO_SETTINGS_MODULE": "benchmarks.gate.settings",
            "DATABASE_URL": self.url,
            "MEMORY_GOV_DATA": str(self.folder),
            "MEMORY_GOV_EMBEDDINGS": "off",
            "MEMORY_GOV_KEY_RATE": "10000000",
        }

    def empty(self) -> "Stage":
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        if self.postgres:
            with psycopg.connect(self.postgres, autocommit=True) as server:
                server.execute(f"DROP DATABASE IF EXISTS gate_{self.folder.name} WITH (FORCE)")
                server.execute(f"CREATE DATABASE gate_{self.folder.name}")
        self.run("benchmarks.gate.cast")
        return self

    def run(self, module: str, *arguments: str) -> None:
        subprocess.run([*PYTHON, module, *arguments], env=self.environment, check=True)

    @property
    def keys(self) -> dict[str, str]:
        return json.loads((self.folder / "keys.json").read_text())

    @contextmanager
    def serving(self) -> Iterator["Server"]:
        command = [*PYTHON, "django", "serve", "--port", "0"]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout
                port = re.search(r":(\d+) ", process.stdout.readline())
                assert port, "The server did not start."
                yield Server(process.pid, int(port[1]), self.keys)
            finally:
                process.terminate()


@dataclass
class Server:
    pid: int
    port: int
    keys: dict[str, str]


class Client:
    """One kept-alive connection."""

    def __init__(self, server: Server) -> None:
        self.keys = server.keys
        self.socket = socket.create_connection(("127.0.0.1", server.port), timeout=120)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.replies = self.socket.makefile("rb")

    def send(self, path: str, body: dict[str, Any] | None = None, key: str = "agent") -> None:
        data = b"" if body is None else json.dumps(body).encode()
        head = f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: localhost\r\n"
        head += f"Authorization: Bearer {self.keys[key]}\r\nContent-Length: {len(data)}\r\n\r\n"
        self.socket.sendall(head.encode() + data)

    def read(self) -> Any:
        status, length = self.replies.readline(), 0
        while line := self.replies.readline().strip().lower():
            if line.startswith(b"content-length:"):
                length = int(line[15:])
        body = self.replies.read(length)
        assert b" 200 " in status, (status, body)
        return json.loads(body) if body else None

    def get(self, path: str) -> Any:
        self.send(path)
        return self.read()

    def ask(self, case: str, expect: str) -> Any:
        self.send("/api/v1/gate", refund(case))
        answer = self.read()
        assert answer["verdict"] == expect, answer
        return answer

    def rule(self, answer: Any, outcome: str) -> None:
        self.send(f"/api/v1/proposals/{answer['proposal_id']}/votes", {"outcome": outcome, "reason": "Read."}, "member")
        self.read()


def refund(case: str) -> dict[str, Any]:
    return {"case": case, "tool": "refund", "args": {"order_id": "A1", "amount": 80}, "call_id": "call-1"}
