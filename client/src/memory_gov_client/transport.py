"""HTTP: connections, retries under one idempotency key, and turning replies into values or errors."""

import json
import os
import random
import threading
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import httpx

from .errors import APIError, ConfigurationError, Unavailable
from .steps import Step, Steps, sleep

T = TypeVar("T")

_RETRIED = frozenset({429, 502, 503, 504})
_LONGEST_PAUSE = 10.0
# Each waiting call holds a connection, so a cap would let waiters starve the calls that can run.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=20)


class Transport:
    def __init__(self, url: str, key: str, *, timeout: float, retries: int) -> None:
        try:
            parsed = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise ConfigurationError(f"The server's address is not a URL: {error}") from None
        if parsed.scheme not in ("http", "https") or not parsed.host:
            raise ConfigurationError(f"The server's address must start with http:// or https://, but is {url!r}.")
        if not (key.isascii() and key.isprintable()) or " " in key:
            raise ConfigurationError("The key holds a space or a character that no key has. Copy it again.")
        if not (isinstance(timeout, int | float) and 0 < timeout <= 86_400):
            raise ConfigurationError(f"`timeout` must be above 0 and at most 86400 seconds, but is {timeout!r}.")
        self._base = url.rstrip("/").removesuffix("/api/v1") + "/api/v1"
        self._headers = {"Authorization": f"Bearer {key}", "Accept": "application/json"}
        self._timeout = timeout
        self._retries = retries
        self._lock = threading.Lock()
        self._blocking: httpx.Client | None = None
        self._by_loop: dict[Any, httpx.AsyncClient] = {}

    def request(
        self, method: str, path: str, fields: dict[str, Any], parse: Callable[[Any], T], *, once: bool = True
    ) -> Steps[T]:
        """Send `fields` that are not None. With `once`, a retried POST cannot take effect twice."""
        fields = {name: value for name, value in fields.items() if value is not None}
        options: dict[str, Any] = {
            "headers": dict(self._headers),
            "timeout": httpx.Timeout(self._timeout, read=self._timeout + fields.get("wait", 0)),
        }
        if method == "GET":
            options["params"] = fields
        else:
            options["content"] = json.dumps(fields, allow_nan=False, separators=(",", ":"))
            options["headers"]["Content-Type"] = "application/json"
            if once:
                options["headers"]["Idempotency-Key"] = os.urandom(16).hex()
        url = self._base + path
        send = Step(
            lambda: self._blocking_client().request(method, url, **options),
            lambda: self._async_client().request(method, url, **options),
        )
        tries = 0
        while True:
            pause = 0.2 * 2**tries * random.uniform(0.5, 1)
            tries += 1
            try:
                response: httpx.Response = yield send
            except httpx.RequestError as error:
                if tries > self._retries:
                    raise Unavailable(f"memory-gov did not answer: {type(error).__name__}: {error}") from error
            else:
                pause = max(pause, _retry_after(response))
                if response.status_code not in _RETRIED or tries > self._retries or pause > _LONGEST_PAUSE:
                    return _read(response, parse)
            yield sleep(pause)

    def close(self) -> None:
        with self._lock:
            client, self._blocking = self._blocking, None
        if client:
            client.close()

    async def aclose(self) -> None:
        import asyncio

        self.close()
        if client := self._by_loop.pop(asyncio.get_running_loop(), None):
            await client.aclose()

    @cached_property
    def _tls(self) -> Any:
        # Loading the trust store takes longer than a request. Plain HTTP gets a context that trusts nobody.
        import ssl

        return httpx.create_ssl_context() if self._base.startswith("https") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def _blocking_client(self) -> httpx.Client:
        with self._lock:
            self._blocking = self._blocking or httpx.Client(verify=self._tls, limits=_LIMITS)
            return self._blocking

    def _async_client(self) -> httpx.AsyncClient:
        """Connections belong to the loop that opened them, and programs call `asyncio.run` more than once."""
        import asyncio

        loop = asyncio.get_running_loop()
        with self._lock:
            if loop not in self._by_loop:
                self._by_loop = {old: client for old, client in self._by_loop.items() if not old.is_closed()}
                self._by_loop[loop] = httpx.AsyncClient(verify=self._tls, limits=_LIMITS)
            return self._by_loop[loop]


def _retry_after(response: httpx.Response) -> float:
    header = response.headers.get("Retry-After", "")
    return float(header) if header.isdecimal() else 0.0


def _read(response: httpx.Response, parse: Callable[[Any], T]) -> T:
    status = response.status_code
    try:
        body = response.json()
    except (ValueError, RecursionError):
        body = None
    if 400 <= status < 500:
        stranger = {"detail": f"{response.reason_phrase} at {response.url.path}. Is the address memory-gov's own?"}
        raise APIError(status, body if isinstance(body, dict) else stranger)
    if not response.is_success:
        detail = body.get("detail") if isinstance(body, dict) else response.headers.get("Location")
        raise Unavailable(f"memory-gov answered HTTP {status}: {detail or response.reason_phrase}")
    try:
        if not isinstance(body, dict):
            raise ValueError("not a JSON object")
        return parse(body)
    except (ValueError, TypeError, KeyError) as error:
        raise Unavailable(f"The answer from {response.url.path} is not memory-gov's: {error}") from error
