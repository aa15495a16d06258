"""A PostgreSQL server of the benchmark's own, with the same settings for every contestant."""

import os
import shutil
import subprocess
from pathlib import Path

import psycopg

SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "''",
    "shared_buffers": "4GB",
    "maintenance_work_mem": "3GB",
    "max_wal_size": "4GB",
    "dynamic_shared_memory_type": "sysv",  # containers give /dev/shm too little for a parallel index build
}


class Postgres:
    def __init__(self, programs: Path, data: Path, port: int) -> None:
        self.programs, self.data, self.port = programs, data, port
        self.user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root

    def url(self, database: str) -> str:
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def start(self) -> None:
        if not self.data.exists():
            self.data.mkdir()
            if self.user:
                shutil.chown(self.data, self.user)
            self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale")
        options = " ".join(f"-c {name}={value}" for name, value in {**SETTINGS, "port": self.port}.items())
        self._run("pg_ctl", "start", "--wait", "--log", str(self.data / "log"), "-o", options)

    def stop(self) -> None:
        self._run("pg_ctl", "stop", "--mode=fast", "--timeout=600")

    def create(self, database: str) -> str:
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE IF EXISTS {database}")
            connection.execute(f"CREATE DATABASE {database}")
        return self.url(database)

    def warm(self, database: str) -> None:
        """Read the database into the server's buffers, indexes last, as it would be after a while in use."""
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            connection.execute("CREATE EXTENSION IF NOT EXISTS pg_prewarm")
            connection.execute(
                "SELECT pg_prewarm(oid) FROM (SELECT oid FROM pg_class WHERE relkind IN ('r', 't', 'i') "
                "AND relpages > 10 ORDER BY relkind DESC) AS relations"
            )

    def _run(self, program: str, *arguments: str) -> None:
        command = [self.programs / program, "-D", self.data, *arguments]
        subprocess.run(command, user=self.user, cwd=self.data, check=True, stdout=subprocess.DEVNULL)
