"""A chat completions endpoint on loopback that follows OpenAI's API reference and plays a script of replies."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "test-key"
HANG = object()


def completion(content, *, refusal=None, finish_reason="stop"):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": finish_reason}
    body = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "tiny", "choices": [choice]}
    return 200, {}, json.dumps(body)


def error(status, headers=None):
    body = {"error": {"message": f"Something about {KEY}", "type": "error", "param": None, "code": None}}
    return status, headers or {}, json.dumps(body)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.refusal(request) or self.server.replies.pop(0)
        if reply is HANG:
            self.server.closing.wait()
            return
        status, headers, body = reply
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body.encode())

    def refusal(self, request):
        if self.path != "/v1/chat/completions":
            return error(404)
        if self.headers["Authorization"] != f"Bearer {KEY}":
            return error(401)
        known = set(request) <= {"model", "messages", "max_completion_tokens"}
        roles = {message["role"] for message in request["messages"]}
        return None if known and request["model"] and roles <= {"system", "user", "assistant"} else error(400)

    def log_message(self, *args):
        pass


@contextmanager
def chat_server(*replies):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.requests, server.closing = list(replies), [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
