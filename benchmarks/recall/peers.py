"""mem0 and LangGraph's store, run in the peers' environment with the product's model on one thread.

The speed runs' rows are copied straight into each peer's own tables, as it would write them. Searches use its API.
"""

import hashlib
import json
import os
import sys
import tempfile
import uuid
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import onnxruntime
import psycopg
from pgvector.psycopg import register_vector
from tokenizers import Tokenizer

from benchmarks.recall.corpus import SIZES, Corpus
from benchmarks.recall.worker import serve

DIMENSIONS = 384


class Model:
    def __init__(self, weights: str, tokenizer: str) -> None:
        self.tokenizer = Tokenizer.from_file(tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(256)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(weights, options)

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        ids = np.array([self.tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        pooled = self.session.run(None, inputs)[0][0].mean(axis=0)
        return (pooled / np.linalg.norm(pooled)).tolist()

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> list[list[float]]:
        return [self.embed(text) for text in texts]


class Mem0:
    def __init__(self, model: Model, scratch: Path) -> None:
        self.model, self.scratch = model, scratch

    def open(self, url: str | None) -> None:
        """On pgvector, or without a URL on its default, Qdrant, where its keyword search is BM25."""
        from mem0 import Memory
        from mem0.utils.spacy_models import get_nlp_full

        if get_nlp_full() is None:
            raise SystemExit("mem0 needs spaCy's en_core_web_sm.")
        where = {"connection_string": url, "hnsw": True} if url else {"path": tempfile.mkdtemp(dir=self.scratch)}
        store = {"provider": "pgvector" if url else "qdrant", "config": {**where, "embedding_model_dims": DIMENSIONS}}
        self.memory = Memory.from_config({"vector_store": store, "history_db_path": ":memory:"})
        self.memory.embedding_model = self.model
        if url:
            # mem0 would make this table during its first search, from several threads that then collide.
            self.memory.entity_store.search("", [1.0] * DIMENSIONS)
        else:
            from fastembed import SparseTextEmbedding
            from spacy.lang.en.stop_words import STOP_WORDS

            (self.scratch / "english.txt").write_text("\n".join(sorted(STOP_WORDS)))
            encoder = SparseTextEmbedding("Qdrant/bm25", specific_model_path=str(self.scratch))
            self.memory.vector_store._bm25_encoder = encoder

    def add(self, user: int, texts: list[str]) -> list[str]:
        return [self.memory.add(text, user_id=f"u{user}", infer=False)["results"][0]["id"] for text in texts]

    def search(self, user: int, query: str) -> list[str]:
        return [hit["id"] for hit in self.memory.search(query, filters={"user_id": f"u{user}"}, top_k=10)["results"]]

    def load(self, url: str, work: str, size_name: str) -> None:
        from mem0.utils.lemmatization import lemmatize_for_bm25

        corpus, size, now = Corpus(Path(work)), SIZES[size_name], datetime.now(UTC).isoformat()
        if not (kept := Path(work) / "lemmas.json").exists():
            kept.write_text(json.dumps([lemmatize_for_bm25(sentence) for sentence in corpus.sentences]))
        lemmas = json.loads(kept.read_text())
        self.open(url)
        self.memory.vector_store.create_col()
        with BulkLoad(url, "mem0") as cursor, cursor.copy("COPY mem0 FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["uuid", "vector", "jsonb"])
            for i, pair in enumerate(corpus.pairs(size)):
                text = corpus.text(pair)
                payload = {
                    "data": text,
                    "hash": hashlib.md5(text.encode()).hexdigest(),
                    "text_lemmatized": " ".join(lemmas[sentence] for sentence in pair),
                    **{"user_id": f"u{size.user(i)}", "role": "user", "created_at": now, "updated_at": now},
                }
                copy.write_row((uuid.uuid4(), corpus.vector(pair), payload))


class LangGraph:
    def __init__(self, model: Model, scratch: Path) -> None:
        self.index = {"dims": DIMENSIONS, "embed": model.embed_batch, "fields": ["text"]}

    def open(self, url: str | None) -> None:
        """On pgvector, or without a URL in memory, where its search is exact."""
        from langgraph.store.memory import InMemoryStore
        from langgraph.store.postgres import PostgresStore

        if url:
            self.opened = PostgresStore.from_conn_string(url, index=self.index)
            self.store = self.opened.__enter__()
            self.store.setup()
        else:
            self.store = InMemoryStore(index=self.index)

    def add(self, user: int, texts: list[str]) -> list[str]:
        for i, text in enumerate(texts):
            self.store.put((f"u{user}",), str(i), {"text": text})
        return [str(i) for i in range(len(texts))]

    def search(self, user: int, query: str) -> list[str]:
        return [item.key for item in self.store.search((f"u{user}",), query=query, limit=10)]

    def load(self, url: str, work: str, size_name: str) -> None:
        corpus, size = Corpus(Path(work)), SIZES[size_name]
        self.open(url)
        with BulkLoad(url, "store_vectors") as cursor:
            with cursor.copy("COPY store (prefix, key, value) FROM STDIN") as copy:
                for i, pair in enumerate(corpus.pairs(size)):
                    copy.write_row((f"u{size.user(i)}", str(i), json.dumps({"text": corpus.text(pair)})))
            with cursor.copy("COPY store_vectors (prefix, key, field_name, embedding) FROM STDIN BINARY") as copy:
                copy.set_types(["text", "text", "text", "vector"])
                for i, pair in enumerate(corpus.pairs(size)):
                    copy.write_row((f"u{size.user(i)}", str(i), "text", corpus.vector(pair)))


class BulkLoad:
    """Sets a table's HNSW and GIN indexes aside, and builds them again as they were."""

    def __init__(self, url: str, table: str) -> None:
        self.connection = psycopg.connect(url, autocommit=True)
        register_vector(self.connection)
        query = "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = %s AND indexdef ~ 'USING (hnsw|gin)'"
        self.indexes = self.connection.execute(query, [table]).fetchall()

    def __enter__(self) -> psycopg.Cursor:
        for name, _ in self.indexes:
            self.connection.execute(f"DROP INDEX {name}")
        return self.connection.cursor()

    def __exit__(self, *_: object) -> None:
        for _name, definition in self.indexes:
            self.connection.execute(definition)
        self.connection.execute("VACUUM ANALYZE")
        self.connection.close()


if __name__ == "__main__":
    name, weights, tokenizer = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        # mem0 builds an OpenAI client at start, and with `infer=False` never calls it.
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder, LANGSMITH_TRACING="false", OPENAI_API_KEY="unused")
        serve({"mem0": Mem0, "langgraph": LangGraph}[name](Model(weights, tokenizer), Path(folder)))
