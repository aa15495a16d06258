"""How a synchronous view asks to be run again later, without holding a thread meanwhile.

The view answers as usual and adds a header. `memory_gov.server.waiting` holds that answer back, runs the view again
when an event on one of the topics is committed, and sends the last answer when the time is up.
"""

import json
from dataclasses import asdict, dataclass

from django.http import HttpRequest, HttpResponseBase

HEADER = "x-park"
CAN_PARK = "memory_gov.can_park"
REPLAY = "memory_gov.replay"


@dataclass(frozen=True)
class Parking:
    chain: str
    seq: int  # The chain's head, read before the state that the answer rests on.
    topics: list[str]
    seconds: float
    recheck: float | None = None  # Seconds until the answer changes with no event, as when a proposal expires.


def park(request: HttpRequest, response: HttpResponseBase, parking: Parking) -> None:
    if request.META.get("asgi.scope", {}).get(CAN_PARK):
        response[HEADER] = json.dumps(asdict(parking))


def is_replay(request: HttpRequest) -> bool:
    return bool(request.META.get("asgi.scope", {}).get(REPLAY))
