"""The peers' environment and every contestant's loaded store. Each is made once and kept in the work folder."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.recall import vector_rows
from benchmarks.recall.corpus import Corpus, Size
from benchmarks.recall.postgres import Postgres
from benchmarks.recall.sentences import embed_sentences
from benchmarks.recall.worker import Worker
from lessons.recall.embedders.download import download
from lessons.recall.embedders.local import LocalEmbedder

PEERS = ("mem0", "langgraph")


class Stores:
    def __init__(self, archive: Path, work: Path, postgres: Postgres) -> None:
        self.archive, self.work, self.postgres = archive, work, postgres
        self.model_files = download()

    def peer(self, name: str) -> Worker:
        self._once("peers", self._install_peers)
        return Worker(self.work / "peers/bin/python", "peers", name, *self.model_files)

    def product(self, data: Path, url: str = "", backend: str = "embedded") -> Worker:
        settings = {"DATA": str(data), "SEARCH_BACKEND": backend, "EMBEDDINGS": ""}
        env = {f"MEMORY_GOV_{name}": value for name, value in settings.items()}
        return Worker(sys.executable, "product", env=env | {"DATABASE_URL": url})

    def prepare(self, name: str, size: Size) -> str:
        """Load the store of a peer, or of the product on `sqlite`, `postgres` or `pgvector`. Returns its name."""
        store = f"{name}_{size.name}"
        self._once("sentences", lambda: embed_sentences(self.archive, self.work))
        if name == "pgvector":
            model = LocalEmbedder(*self.model_files).name
            self._once(
                f"{store}_index", lambda: vector_rows.load(self.postgres.create(store), Corpus(self.work), size, model)
            )
        self._once(store, lambda: self._load(name, store, size))
        return store

    def opened(self, name: str, size: Size, *, backend: str | None = None) -> Worker:
        store = self.prepare(name, size)
        if name == "sqlite":
            (self.work / store / "memory-gov.sqlite3").read_bytes()  # into the system's cache
        else:
            self.postgres.warm(store)
        worker = self._worker(name, store, backend)
        worker.call("open", *([self.postgres.url(store)] if name in PEERS else []))
        return worker

    def _worker(self, name: str, store: str, backend: str | None = None) -> Worker:
        if name in PEERS:
            return self.peer(name)
        url = "" if name == "sqlite" else self.postgres.url(store)
        return self.product(self.work / store, url, backend or ("pgvector" if name == "pgvector" else "embedded"))

    def _load(self, name: str, store: str, size: Size) -> None:
        shutil.rmtree(self.work / store, ignore_errors=True)
        if name not in ("sqlite", "pgvector"):
            self.postgres.create(store)
        with self._worker(name, store) as worker:
            if name in PEERS:
                worker.call("load", self.postgres.url(store), str(self.work), size.name)
            else:
                worker.call("create")
                worker.call("load", str(self.work), size.name)

    def _install_peers(self) -> None:
        python = self.work / "peers/bin/python"
        subprocess.run([sys.executable, "-m", "venv", self.work / "peers"], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-qr", Path(__file__).with_name("requirements.txt")], check=True
        )
        if subprocess.run([python, "-c", "import en_core_web_sm"], capture_output=True).returncode:
            subprocess.run([python, "-m", "spacy", "download", "en_core_web_sm"], check=True)

    def _once(self, name: str, make: Callable[[], None]) -> None:
        if not (done := self.work / f"{name}.done").exists():
            print(f"Preparing {name}", file=sys.stderr)
            make()
            done.touch()
