"""Receivers on loopback. No test here looks up a real name or connects anywhere else."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address, ip_network
from types import SimpleNamespace

import httpx
import pytest

from memory_gov.notify import addresses, outbox, sending, services, webhooks


class LoopbackOnly(httpx.AsyncHTTPTransport):
    async def handle_async_request(self, request):
        if not ip_address(request.url.host).is_loopback:
            pytest.fail(f"A test tried to connect to {request.url.host}.")
        return await super().handle_async_request(request)


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    """The names that exist, and their addresses."""
    names = {"receiver.test": ["127.0.0.1"]}

    def resolve(host):
        try:
            return names.get(host) or [str(ip_address(host))]
        except ValueError:
            raise socket.gaierror from None

    monkeypatch.setattr(addresses, "resolve", resolve)
    monkeypatch.setattr(socket, "getfqdn", lambda name="": "gov.test")  # HTTPServer and SMTP look up their own name.
    monkeypatch.setattr(webhooks, "new_transport", LoopbackOnly)
    return names


class Recording(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.got.append(SimpleNamespace(path=self.path, headers=dict(self.headers), body=body))
        self.server.meanwhile(self)
        status, headers = self.server.answer
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def receiver(settings):
    """`got` lists its requests, `answer` is its status and headers, and `meanwhile` runs before it answers."""
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    with HTTPServer(("127.0.0.1", 0), Recording) as server:
        server.got, server.answer, server.meanwhile = [], (204, {}), lambda handler: None
        server.url = f"http://receiver.test:{server.server_port}/hook?token=hush"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def add_hook(world, receiver):
    def add(*topics, kind="webhook", target=receiver.url):
        return services.add_webhook(
            world.project, kind=kind, name="Ops", target=target, topics=list(topics or ["waiting"]), by=world.admin
        )

    return add


@pytest.fixture
def deliver():
    def run():
        outbox.collect()
        sending.send_due()

    return run
