"""Replays recorded tool calls through a real server: `python -m benchmarks.replay FILE [--postgres URL]`.

Each line is a gate body plus `expected`. The expected calls are approved and the others rejected, blocking only that
call. Then each approved call must be allowed once, and no other at all.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx

from benchmarks.gate.stage import Stage

parser = argparse.ArgumentParser(prog="python -m benchmarks.replay", description=__doc__)
parser.add_argument("calls", type=Path)
parser.add_argument("--postgres", help="a server where the database gate_replay may be made and dropped")
options = parser.parse_args()

lines = [json.loads(line) for line in options.calls.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
expected = [line.pop("expected") for line in lines]
distinct = {json.dumps([line["case"], line["tool"], line["args"]], sort_keys=True) for line in lines}

with (
    tempfile.TemporaryDirectory() as work,
    Stage(Path(work) / "replay", options.postgres).empty().serving() as server,
    httpx.Client(base_url=f"http://127.0.0.1:{server.port}/api/v1", timeout=60, trust_env=False) as api,
    ThreadPoolExecutor(8) as threads,
):

    def post(path: str, body: Any, key: str = "agent") -> Any:
        return (
            api.post(path, json=body, headers={"Authorization": f"Bearer {server.keys[key]}"}).raise_for_status().json()
        )

    def ask_all() -> list[Any]:
        answers = list(threads.map(lambda line: post("/gate", line), lines))
        print(" ", dict(Counter(answer["verdict"] for answer in answers)))
        return answers

    print(f"{len(lines)} calls, {len(distinct)} distinct")
    wanted = {answer["proposal_id"]: right for answer, right in zip(ask_all(), expected, strict=True)}
    print(f"{len(wanted)} proposals: approving {sum(wanted.values())}, rejecting {len(wanted) - sum(wanted.values())}")
    rejection = {"outcome": "reject", "reason": "This is not what the customer asked for.", "blocks": "call"}
    for proposal, right in wanted.items():
        post(f"/proposals/{proposal}/votes", {"outcome": "approve"} if right else rejection, "member")
    allowed = Counter(answer["proposal_id"] for answer in ask_all() + ask_all() if answer["verdict"] == "allow")

holds = len(wanted) == len(distinct) and allowed == Counter(proposal for proposal in wanted if wanted[proposal])
print("Each approved call was allowed once, and no other." if holds else "The gate's answers were wrong.")
sys.exit(not holds)
