"""A throwaway PostgreSQL server for the tests."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Debian, Red Hat and Homebrew keep the server's programs off PATH.
PLACES = ("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin", "opt/homebrew/opt/postgresql*/bin")


def programs() -> Path | None:
    if found := shutil.which("initdb"):
        return Path(found).parent
    return max((path.parent for place in PLACES for path in Path("/").glob(f"{place}/initdb")), default=None)


@contextmanager
def running(folder: Path) -> Iterator[str]:
    """Start a server from the programs in this folder, and yield its URL."""
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=300 -c fsync=off"

    with tempfile.TemporaryDirectory(prefix="memory-gov-postgres-") as home:

        def run(program: str, *arguments: str) -> None:
            command = [folder / program, "--pgdata", "data", *arguments]
            subprocess.run(command, cwd=home, user=user, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(home, user)
        run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "--log", "log", "--options", options, "--wait", "start")
        try:
            yield f"postgresql://postgres@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "--mode=immediate", "stop")
