"""Where a webhook may be sent. An admin of one project must not be able to reach the operator's own network."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from django.conf import settings

from memory_gov.core.errors import Invalid
from memory_gov.core.text import clean_text
from memory_gov.notify.models import TARGET_CHARS

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Some Python releases call these global: protocol assignments, 6to4 and its relays, and Azure's host agent.
_NOT_PUBLIC = [ip_network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "168.63.129.16/32")]


def parse(text: str) -> httpx.URL:
    text = clean_text(text, field="target", limit=TARGET_CHARS, required=True)
    try:
        url = httpx.URL(text)
        readable = url.scheme in ("http", "https") and url.host and 0 < (443 if url.port is None else url.port) < 65536
    except (httpx.InvalidURL, ValueError):
        readable = False
    if not readable or len(text.split()) > 1:
        raise Invalid("must be a full address, such as https://example.com/hooks/gov.", field="target")
    if url.userinfo:
        raise Invalid("must not hold a user name or password. Check the signature instead.", field="target")
    return url


def checked(url: httpx.URL) -> list[Address]:
    """The addresses to connect to. One that is not allowed refuses them all."""
    try:
        found = [ip_address(each) for each in resolve(url.raw_host.decode("ascii"))]
    except (OSError, ValueError):
        raise Invalid(f"the name {url.host} could not be looked up.", field="target") from None
    for address in found:
        if is_allowed_by_operator(address):
            continue
        if not is_public(address):
            raise Invalid(
                f"{url.host} leads to a private or reserved address. The operator can allow its range with "
                "MEMORY_GOV_WEBHOOK_NETWORKS.",
                field="target",
            )
        if url.scheme != "https":
            raise Invalid("must start with https:// to cross the internet.", field="target")
    return found


def resolve(host: str) -> list[str]:
    return list(dict.fromkeys(str(answer[4][0]) for answer in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))


def is_public(address: Address) -> bool:
    address = _unwrapped(address)
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _NOT_PUBLIC)


def is_allowed_by_operator(address: Address) -> bool:
    return any(_unwrapped(address) in network for network in settings.WEBHOOK_NETWORKS)


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        return IPv4Address(address.packed[-4:])
    return address
