"""From ASGI to Django's WSGI handler. a2wsgi's thread would stop for the event loop four times in each request."""

from io import BytesIO
from typing import Any

from a2wsgi.wsgi import WSGIResponder

from memory_gov.server.pool import WarmestFirst

BODY = "memory_gov.body"  # In the scope, where the body has been read already.
UNAWAITED = 3  # A response that does not stream is its head, its content and its end.


class Bridge:
    def __init__(self, app: Any, *, workers: int) -> None:
        self._app = app
        self._pool: Any = WarmestFirst(workers)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await _Responder(self._app, self._pool, send_queue_size=10)(scope, receive, send)


class _Responder(WSGIResponder):
    _sent = 0

    def wsgi(self, environ: Any, start_response: Any) -> None:
        if (body := environ["asgi.scope"].get(BODY)) is not None:
            environ["wsgi.input"] = BytesIO(body)
        super().wsgi(environ, start_response)

    def send(self, message: Any) -> None:
        self._sent += 1
        if self._sent <= UNAWAITED:
            self.loop.call_soon_threadsafe(self.send_queue.put_nowait, message)
        else:
            super().send(message)  # A download waits for its reader.
