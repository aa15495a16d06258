"""`memory-gov serve` as a real process."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlsplit

import httpx
from django.conf import settings
from django.db import connection

ROOT = Path(__file__).resolve().parents[2]
MANAGE = [sys.executable, str(ROOT / "manage.py")]


def environment_for_test_database():
    """What a child process needs to use this test's database and secret key."""
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        url = f"sqlite:///{quote(str(name))}"
    else:
        url = urlsplit(os.environ["TEST_DATABASE_URL"])._replace(path=f"/{name}").geturl()
    return {**os.environ, "DATABASE_URL": url, "MEMORY_GOV_DATA": str(settings.DATA_DIR)}


class Server:
    """Use as a context manager. It keeps its port across `kill` and `start`."""

    def __init__(self, *arguments, env=None, command=MANAGE, cwd=None):
        self.command, self.cwd, self.port = [*command, "serve", *arguments], cwd, 0
        self.env = env or environment_for_test_database()
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        return self.log.read_text()

    def start(self):
        self.log = Path(tempfile.mkdtemp(dir=settings.DATA_DIR)) / "serve.log"
        with self.log.open("w") as log:
            command = [*self.command, "--port", str(self.port)]
            self.process = subprocess.Popen(
                command, env=self.env, cwd=self.cwd, stdout=log, stderr=log, start_new_session=True
            )
        deadline = time.monotonic() + 120
        while not (serving := re.search(r"serving at http://[\d.]+:(\d+)", self.output)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise AssertionError(f"The server did not start:\n{self.output}")
            time.sleep(0.05)
        self.port = int(serving[1])
        try:
            httpx.get(f"{self.url}/healthz", timeout=120, trust_env=False).raise_for_status()
        except httpx.HTTPError as error:
            self.kill()
            raise AssertionError(f"The server is not healthy:\n{self.output}") from error
        return self

    def kill(self):
        """SIGKILL the server and its children."""
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def api(self, key):
        """An HTTP client for /api/v1. `key` is a secret, or one of the world's keys."""
        headers = {"Authorization": f"Bearer {getattr(key, 'secret', key)}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=70, trust_env=False)
