"""What a run leaves to be judged: the clients' logs, and what a freshly started server says it holds."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.faults.caller import Caller
from benchmarks.faults.server import MANAGE

Entry = dict[str, Any]


@dataclass
class Evidence:
    log: list[Entry]
    proposals: dict[str, Entry]  # By id.
    memories: dict[str, list[str]]  # By case, the texts that a search finds.
    chain_verifies: bool
    chain_report: str

    def logged(self, *events: str) -> list[Entry]:
        return [entry for entry in self.log if entry["event"] in events]


def gather(reader: Caller) -> Evidence:
    proposals: dict[str, Entry] = {}
    cursor = "0"
    while cursor:
        page = reader.get("/proposals", after=cursor)
        proposals |= {proposal["id"]: proposal for proposal in page["items"]}
        cursor = page["next"]
    memories = {}
    for case in {entry["case"] for entry in _read(reader.traffic.logs) if entry["event"] in ("noted", "proposed")}:
        found = reader.post("/search", query="parcel", case=case, mode="keyword")
        memories[case] = [memory["content"] for memory in found["items"]]
    verified = reader.traffic.server.run(*MANAGE, "verify_audit")
    report = (verified.stdout + verified.stderr).strip()
    return Evidence(_read(reader.traffic.logs), proposals, memories, verified.returncode == 0, report)


def _read(logs: Path) -> list[Entry]:
    return [json.loads(line) for path in sorted(logs.glob("*.jsonl")) for line in path.read_text().splitlines()]
