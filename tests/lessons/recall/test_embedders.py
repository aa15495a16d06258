import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.management import CommandError, call_command

from lessons.recall import chores
from lessons.recall.checks import search_settings
from lessons.recall.embedders import configured, download, endpoint
from lessons.recall.embedders.base import EmbedderUnavailable
from lessons.recall.models import Entry
from tests.support.recall import found, note
from tests.support.world import ok

MEANINGS = (("dog", "puppy"), ("contract", "agreement"), ("oak", "tree"))


class Embeddings(BaseHTTPRequestHandler):
    """OpenAI's `POST /v1/embeddings`, with one dimension for each meaning. It answers in reverse order."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        vectors = [[0.1 + any(word in text for word in words) for words in MEANINGS] for text in body["input"]]
        data = [{"object": "embedding", "index": i, "embedding": each} for i, each in enumerate(vectors)]
        status, reply = self.server.fault or (200, json.dumps({"object": "list", "data": data[::-1]}))
        self.send_response(413 if max(map(len, body["input"])) > 300 else status)
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def nothing_loaded(monkeypatch):
    monkeypatch.setattr(configured, "_loaded", {})
    monkeypatch.setattr(configured, "_failed", {})


@pytest.fixture
def service(settings):
    with ThreadingHTTPServer(("127.0.0.1", 0), Embeddings) as server:
        server.requests, server.fault, server.url = [], None, f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        settings.EMBEDDINGS, settings.EMBEDDINGS_MODEL, settings.EMBEDDINGS_KEY = server.url, "tiny", "sk-secret"
        yield server
        server.shutdown()


def test_a_service_can_make_the_vectors(world, service):
    for text in ("Walk the dog.", "Sign the contract.", "Prune the oak."):
        note(world, text)
    assert found(world, "puppy", user_id="lee")[0] == "Walk the dog."
    sent = {"model": "tiny", "input": ["puppy"], "encoding_format": "float"}
    assert ("/v1/embeddings", "Bearer sk-secret", sent) in service.requests


@pytest.mark.parametrize(
    "fault",
    [
        (429, "{}"),
        (200, "<html>"),
        (200, '{"data": []}'),
        (200, '{"data": [{"index": 0, "embedding": [1, 2]}]}'),
        (200, '{"data": [{"index": 0, "embedding": [1, NaN, 2]}]}'),
    ],
)
def test_a_failing_service_leaves_keywords_and_is_given_a_rest(world, service, fault):
    note(world, "Walk the dog.")
    found(world, "dog", user_id="lee")
    service.fault, service.requests = fault, []
    for _ in range(2):
        answer = ok(world.agent.post("/search", query="dog", user_id="lee"))
        assert len(answer["items"]) == 1
        assert "embeddings service" in answer["degraded"]
    assert len(service.requests) == 1


def test_a_text_that_is_too_long_for_the_service_holds_up_no_other(world, service):
    note(world, "Prune the oak. " * 40)
    note(world, "Walk the dog.")
    assert found(world, "puppy", user_id="lee")[0] == "Walk the dog."
    assert found(world, "tree", user_id="lee")[0].startswith("Prune")


def test_vectors_are_used_again_once_the_service_is_back(world, service, monkeypatch):
    monkeypatch.setattr(endpoint, "REST_SECONDS", 0)
    configured.embedder()
    service.fault = (500, "")
    note(world, "Walk the dog.")
    assert found(world, "puppy", user_id="lee") == []
    service.fault = None
    assert found(world, "puppy", user_id="lee") == ["Walk the dog."]


def test_after_a_change_to_a_model_of_another_size_old_and_new_are_found(world, service, model, settings, backend):
    for number in range(33):
        note(world, f"Walk dog {number}.")
    call_command("reindex", stdout=io.StringIO())
    assert found(world, "dog 7", user_id="lee")[0] == "Walk dog 7."
    settings.EMBEDDINGS = service.url
    note(world, "Prune the oak.")
    assert found(world, "dog 7", user_id="lee")[0] == "Walk dog 7."
    assert found(world, "oak", user_id="lee") == ["Prune the oak."]
    call_command("reindex", stdout=(out := io.StringIO()))
    assert "Texts embedded: 34" in out.getvalue()
    assert set(Entry.objects.values_list("model", "dimensions")) == {("endpoint:tiny:3", 3)}
    assert found(world, "tree", user_id="lee")[0] == "Prune the oak."


def test_a_folder_holds_the_same_model_under_the_same_name(model, settings, tmp_path):
    name, (weights, tokenizer) = configured.embedder().name, download.downloaded()
    (tmp_path / "model.onnx").symlink_to(weights)
    (tmp_path / "tokenizer.json").symlink_to(tokenizer)
    settings.EMBEDDINGS = str(tmp_path)
    assert configured.embedder().name == name


@pytest.mark.parametrize(
    ("files", "cause"), [([], "holds no model"), (["model.onnx", "tokenizer.json"], "not be loaded")]
)
def test_a_folder_without_a_usable_model_is_reported(world, settings, tmp_path, files, cause):
    for name in files:
        (tmp_path / name).write_text("broken")
    settings.EMBEDDINGS = str(tmp_path)
    assert cause in ok(world.agent.post("/search", query="oak"))["degraded"]
    with pytest.raises(CommandError, match=cause):
        call_command("reindex")


def test_serving_starts_when_the_download_fails_and_catches_up_when_the_model_arrives(
    world, model, monkeypatch, caplog
):
    def offline():
        raise OSError

    note(world, "Walk the dog.")
    with monkeypatch.context() as patch:
        patch.setattr(configured, "RETRY_SECONDS", 0)
        patch.setattr(download, "downloaded", lambda: None)
        patch.setattr(download, "download", offline)
        with chores.downloading_the_model(), pytest.raises(EmbedderUnavailable, match="not been downloaded"):
            configured.embedder()
    assert "could not be downloaded" in caplog.text
    chores.catch_up_indexes()
    assert Entry.objects.get().dimensions == 384


def test_settings_that_cannot_work_are_named(settings):
    settings.SEARCH_BACKEND, settings.EMBEDDINGS = "faiss", "http://127.0.0.1/v1"
    backend, model = (error.msg for error in search_settings())
    assert "must be embedded or pgvector" in backend
    assert "MEMORY_GOV_EMBEDDINGS_MODEL" in model
