"""The oak on Cedar Lane: a rejection that outlives the agent. Run it beside the dashboard.

    scripts/serve --demo
    MEMORY_GOV_KEY=<the agent key that it prints> .venv/bin/python examples/oak.py

It keeps nothing between runs. Stop it, or the server, at any point and start it again.
"""

import os
import sys
import time
from typing import Any

import httpx

URL = os.environ.get("MEMORY_GOV_URL", "http://127.0.0.1:8000").rstrip("/")
KEY = os.environ.get("MEMORY_GOV_KEY") or sys.exit("Set MEMORY_GOV_KEY to an agent key. `serve --demo` prints one.")
CASE = {"case": os.environ.get("MEMORY_GOV_CASE", "tree-case-4417"), "user_id": "inspector-lee"}
OAK = {"address": "18 Cedar Lane", "species": "Heritage oak", "lean_degrees": 14, "crew": "north", "within_days": 5}
CUT_ORDER = CASE | {
    "gate": "arborist",
    "tool": "issue_cut_order",
    "args": OAK,
    "summary": "Remove the leaning oak at 18 Cedar Lane",
    "reason": "The oak leans toward the sidewalk, and the lean has grown since the last survey.",
}
ASSESSMENT = "Cable brace assessment: the root plate has lifted, so a brace would not hold."

api = httpx.Client(base_url=f"{URL}/api/v1", headers={"Authorization": f"Bearer {KEY}"}, timeout=60)


def call(path: str, body: dict[str, Any] | None = None) -> Any:
    while True:
        try:
            reply = api.get(path) if body is None else api.post(path, json=body)
        except httpx.TransportError:
            print(f"No answer from {URL}. Trying again.")
            time.sleep(2)
            continue
        if reply.is_error:
            sys.exit(reply.json()["detail"])
        return reply.json()


def ask() -> Any:
    answer = call("/gate", CUT_ORDER)
    if answer["verdict"] == "wait":
        print(f"Waiting for a ruling on the cut order: {answer['url']}")
    while answer["verdict"] == "wait":
        answer = call("/gate", CUT_ORDER | {"wait": 30})
    print(answer["message"])
    return answer


def file_assessment(constraint: dict[str, Any]) -> bool:
    lift = call(f"/constraints/{constraint['id']}/evidence", {"content": ASSESSMENT})
    print(f"Filed an assessment. Waiting for a reviewer to confirm it: {lift['url']}")
    while lift["status"] == "pending":
        lift = call(f"/proposals/{lift['id']}?wait=30")
    print(f"The assessment was {lift['status']}.")
    return lift["status"] == "approved"


print(call("/brief", CASE)["text"], end="\n\n")
answer = ask()
while answer["cause"] == "constraint" and file_assessment(answer["constraints"][0]):
    answer = ask()
if answer["verdict"] == "allow":
    print(f"Sending the crew: {answer['args']}")
    call(f"/proposals/{answer['proposal_id']}/result", {"ok": True, "result": {"work_order": "WO-1187"}})
