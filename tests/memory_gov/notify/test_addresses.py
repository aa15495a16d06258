"""The resolver and the transport are stubs: nothing here opens a connection."""

from ipaddress import ip_address, ip_network

import httpx
import pytest

from memory_gov.core.errors import Invalid
from memory_gov.notify import addresses, webhooks
from memory_gov.notify.models import Channel

PUBLIC, ALSO_PUBLIC = "93.184.216.34", "2606:2800:220:1::1"
NOT_PUBLIC = """0.0.0.0 127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.192 198.18.0.1
224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1
64:ff9b:1::1 2002:a00:1::1 2001::1"""


@pytest.fixture
def wire(monkeypatch):
    """Records what would have been sent."""

    class Wire(list):
        def answer(self, request):
            return httpx.Response(204)

    def handle(request):
        sent.append(request)
        return sent.answer(request)

    sent = Wire()
    monkeypatch.setattr(webhooks, "new_transport", lambda: httpx.MockTransport(handle))
    return sent


def post(target="https://hooks.test/in"):
    return webhooks.post(Channel(target=target, secret=webhooks.new_secret()), "msg_1", {})


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_private_and_reserved_addresses_are_not_public_in_any_wrapping(address):
    assert not addresses.is_public(ip_address(address))


@pytest.mark.parametrize("address", [PUBLIC, ALSO_PUBLIC, f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"])
def test_ordinary_addresses_are_public(address):
    assert addresses.is_public(ip_address(address))


@pytest.mark.parametrize(
    "text",
    ["", "hooks.test/in", "ftp://hooks.test", "https://", "https://a:b@hooks.test", "https://hooks.test:99999",
     "https://hooks.test:x", "https://[::1", "https://hooks .test", "https://hooks.test/\r\nx: y", "https://xn--/"],
)  # fmt: skip
def test_what_is_not_a_plain_web_address_is_refused(text):
    with pytest.raises(Invalid):
        addresses.parse(text)


@pytest.mark.parametrize("answers", [["10.0.0.5"], [PUBLIC, "10.0.0.5"], ["fd00::1", PUBLIC]])
def test_one_private_answer_refuses_the_name(dns, wire, answers):
    dns["hooks.test"] = answers
    assert "private or reserved" in post().outcome
    assert not wire


def test_the_connection_goes_to_the_address_that_was_checked(monkeypatch, wire):
    answers = iter([[PUBLIC], ["10.0.0.5"]])
    monkeypatch.setattr(addresses, "resolve", lambda host: next(answers))
    assert post("https://hooks.test:8443/in?a=1").delivered
    assert not post().delivered
    [request] = wire
    assert str(request.url) == f"https://{PUBLIC}:8443/in?a=1"
    assert (request.headers["host"], request.extensions["sni_hostname"]) == ("hooks.test:8443", "hooks.test")


def test_the_next_checked_address_is_tried_when_one_is_unreachable(dns, wire):
    def answer(request):
        if request.url.host == ALSO_PUBLIC:
            raise httpx.ConnectError("no route")
        return httpx.Response(200)

    dns["hooks.test"], wire.answer = [ALSO_PUBLIC, PUBLIC], answer
    assert post().delivered
    assert [request.url.host for request in wire] == [ALSO_PUBLIC, PUBLIC]


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_a_failure_and_is_not_followed(dns, wire, status):
    dns["hooks.test"] = [PUBLIC]
    wire.answer = lambda request: httpx.Response(status, headers={"location": "https://10.0.0.5/"})
    result = post()
    assert (result.delivered, len(wire)) == (False, 1)
    assert "Redirects are not followed" in result.outcome


def test_the_operator_opens_only_the_ranges_they_name(dns, wire, settings):
    settings.WEBHOOK_NETWORKS = [ip_network("10.2.0.0/16")]
    assert post("http://10.2.3.4/in").delivered
    assert not post("https://10.3.3.4/in").delivered


def test_plain_http_does_not_cross_the_internet(dns, wire):
    dns["hooks.test"] = [PUBLIC]
    assert "https://" in post("http://hooks.test/in").outcome
    assert not wire


@pytest.mark.parametrize(("header", "seconds"), [("120", 120), ("9" * 30, 3600), ("soon", 0), ("-5", 0),
                                                 ("Fri, 01 Jan 2100 00:00:00 GMT", 3600)])  # fmt: skip
def test_retry_after_is_read_and_bounded(wire, header, seconds):
    wire.answer = lambda request: httpx.Response(429, headers={"retry-after": header})
    assert post(f"https://{PUBLIC}/").retry_after == seconds
