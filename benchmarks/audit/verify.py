"""Time and memory of `verify_audit` and the other commands that read everything, at two lengths of chain.

    python benchmarks/audit/verify.py [--events N ...] [--commands NAME ...] [--keep FOLDER]

Every call is proposed, voted on, approved, claimed and reported: five events and four rows, ten calls to a case.
The rows are inserted in bulk, because a million events through the gate would take hours. It uses a throwaway SQLite
file, and prints the CPU time and peak resident memory of each command's own process.
"""

import argparse
import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from datetime import datetime
from operator import attrgetter, itemgetter
from pathlib import Path
from uuid import UUID

ROOT = Path(__file__).resolve().parents[2]
COMMANDS = ["verify_audit", "export_audit", "backup", "restore", "erase"]


class Filler:
    """Appends to a project's chain what the gate would, a batch at a time."""

    def __init__(self):
        from memory_gov.access.actors import SHELL
        from memory_gov.access.services import keys, members
        from memory_gov.access.services.projects import project_for_command

        self.project = project_for_command("default")
        self.member = members.add_member(self.project, name="reviewer", roles=["reviewer"], by=SHELL)
        self.agent = keys.create_agent_key(self.project, name="agent", by=SHELL)[0].agent
        self.head = self.project.chain
        self.head.refresh_from_db()
        self.rows, self.calls, self.case = defaultdict(list), 0, None

    def fill_to(self, events):
        from django.db import connection, transaction

        for pragma in ("cache_size = -1000000", "journal_mode = OFF", "synchronous = OFF", "secure_delete = OFF"):
            connection.cursor().execute(f"PRAGMA {pragma}")
        while self.head.seq < events:
            # Proposals and votes name each other, and SQLite would scan for each reference that is still open.
            with connection.constraint_checks_disabled(), transaction.atomic():
                for _ in range(5_000):
                    if self.head.seq < events:
                        self._call()
                for model, rows in self.rows.items():
                    insert(model, rows)
                self.rows = defaultdict(list)
                self.head.save()

    def _call(self):
        from django.utils import timezone

        from memory_gov.access.models import Case
        from reviews.models import Execution, Proposal, Report, Vote

        self.now, project = timezone.now(), self.project
        if self.calls % 10 == 0:
            key = f"order-{self.calls}"
            self.case = Case(pk=self.calls + 1, project=project, key=key, key_hash=project.fingerprint("case", key))
            self._make("case.opened", self.case)
        self.calls = number = self.calls + 1
        proposal = Proposal(
            project=project,
            seq=self.head.seq + 1,
            op="action",
            created_at=self.now,
            agent=self.agent,
            case=self.case,
            tool="refund",
            args_json=f'{{"amount":80,"order_id":"A{number}"}}',
            fingerprint=project.fingerprint(number),
            reason="The parcel arrived a week late, and the customer asked for the money back.",
            risk="medium",
        )
        self._make("proposal.created", proposal, op="action", risk="medium", votes=1, roles=[])
        vote = Vote(pk=number, proposal=proposal, round=0, outcome="approve", member=self.member, role="reviewer")
        vote.at = self.now
        self._make("vote.cast", vote, proposal=proposal.pk, outcome="approve", role="reviewer")
        proposal.status, proposal.ruling_id = "approved", number
        proposal.settled_at, proposal.settled_seq = self.now, self.head.seq + 1
        self._record("proposal.approved", proposal, ruling=number)
        self._record("call.claimed", proposal)
        report = Report(pk=number, proposal=proposal, ok=True, at=self.now, result_json='{"refunded":true}')
        self._make("call.succeeded", report, proposal=proposal.pk)
        self.rows[Execution].append(Execution(proposal=proposal, claimed_at=self.now, state="succeeded", report=report))

    def _make(self, verb, row, **data):
        self.rows[type(row)].append(row)
        self._record(verb, row, seal=row.seal(), **data)

    def _record(self, verb, row, **data):
        from memory_gov.audit.hashing import plain
        from memory_gov.audit.models import Event
        from memory_gov.core.jsontext import canonical

        event = Event(
            chain_id=self.head.pk,
            seq=self.head.seq + 1,
            at=self.now,
            verb=verb,
            actor="shell",
            actor_name="shell",
            object_type=row._meta.label_lower,
            object_id=str(row.pk),
            case_id=self.case.pk,
            data=canonical(plain(data)),
            previous_hash=self.head.hash,
        )
        event.hash = event.computed_hash()
        self.head.seq, self.head.hash = event.seq, event.hash
        self.rows[Event].append(event)


def insert(model, rows):
    """Several times as fast as `bulk_create`, which prepares each value through its field."""
    from django.db import connection

    fields = model._meta.fields
    as_stored = {UUID: attrgetter("hex"), datetime: lambda at: str(at.replace(tzinfo=None)), list: json.dumps}
    values = (
        [as_stored[type(value)](value) if type(value) in as_stored else value for value in row]
        for row in map(itemgetter(*(field.attname for field in fields)), map(vars, rows))
    )
    columns, marks = ", ".join(f'"{field.column}"' for field in fields), ", ".join("?" * len(fields))
    connection.connection.executemany(f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({marks})", values)


def fill(events):
    sys.path.insert(0, str(ROOT))
    import django

    django.setup()
    from memory_gov.audit import triggers

    gc.set_threshold(200_000)
    with triggers.suspended():
        Filler().fill_to(events)


def measure(*arguments, data):
    started = time.monotonic()
    process = subprocess.Popen([sys.executable, ROOT / "manage.py", *arguments], env=environment(data))
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed.")
    cpu, elapsed = usage.ru_utime + usage.ru_stime, time.monotonic() - started
    print(f"  {arguments[0]}: {cpu:.1f} s of CPU, {elapsed:.1f} s elapsed, {usage.ru_maxrss / 1024:.0f} MB", flush=True)


def environment(data):
    settings = {"DJANGO_SETTINGS_MODULE": "memory_gov.settings", "MEMORY_GOV_EMBEDDINGS": "off", "DATABASE_URL": ""}
    return {**os.environ, **settings, "MEMORY_GOV_DATA": str(data)}


def prepare(data, events):
    if not (data / "filled").exists():
        admin = [ROOT / "manage.py", "add_member", "admin", "--role", "admin"]
        for command in (admin, [__file__, "--fill", f"--events={events}"]):
            subprocess.run([sys.executable, *command], env=environment(data), check=True, stdout=subprocess.DEVNULL)
        (data / "filled").touch()
    size = (data / "memory-gov.sqlite3").stat().st_size
    print(f"{events:,} events, {size / 2**20:,.0f} MB of SQLite", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--events", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--commands", nargs="*", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--keep", metavar="FOLDER", type=Path, help="keep the data here, to use again")
    parser.add_argument("--fill", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fill:  # In a process of its own: a child's peak memory starts at its parent's.
        return fill(*options.events)
    for events in options.events:
        with tempfile.TemporaryDirectory() as scratch:
            data = Path(options.keep or scratch, str(events))
            prepare(data, events)
            arguments = {
                "export_audit": ["--output", Path(scratch, "audit.jsonl")],
                "backup": [data / "backup.gz"],
                "restore": [data / "backup.gz"],
                "erase": ["--case", "order-0", "--as", "admin"],
            }
            for command in options.commands:
                target = Path(scratch, "restored") if command == "restore" else data
                measure(command, *arguments.get(command, []), data=target)


if __name__ == "__main__":
    main()
