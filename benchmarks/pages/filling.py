"""Fills a project with a history of any size, by bulk inserts.

The rows have the shape and the proportions of real ones. Their hashes are stand-ins, so the chain does not verify.
"""

import hashlib
import json
import uuid
from datetime import timedelta
from typing import Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from memory_gov.access.actors import SHELL
from memory_gov.access.models import Case, EndUser
from memory_gov.access.services import keys, members
from memory_gov.access.services.projects import create_project
from memory_gov.audit import triggers
from memory_gov.audit.models import Event
from reviews.models import Constraint, Execution, Proposal, Vote

SLUG, READER = "bench", "reviewer-0"
EVENTS_PER_PROPOSAL, PROPOSALS_PER_CASE, CASES_PER_USER = 10, 5, 4
TOOLS = ("issue_refund", "change_address", "cancel_order", "send_voucher")
LATER_VERBS = ("proposal.joined", "call.claimed", "call.succeeded")
CONTEXT = json.dumps([{"role": role, "content": "The parcel came late. " * 12} for role in ("user", "assistant")])


class Table:
    """Rows of one model, as copies of a pattern. Building a model instance for each would take ten times as long."""

    def __init__(self, pattern: Model) -> None:
        self.model = type(pattern)
        self.pattern = {
            field.column: field.get_db_prep_save(getattr(pattern, field.attname), connection)
            for field in pattern._meta.concrete_fields
        }
        self.rows: list[tuple[Any, ...]] = []

    def add(self, **columns: Any) -> None:
        self.rows.append(tuple((self.pattern | columns).values()))

    def flush(self) -> None:
        names, marks = ", ".join(f'"{name}"' for name in self.pattern), ", ".join(["%s"] * len(self.pattern))
        with connection.cursor() as cursor:
            cursor.executemany(f'INSERT INTO "{self.model._meta.db_table}" ({names}) VALUES ({marks})', self.rows)
        self.rows.clear()


class History:
    """A proposal a minute. In every second case the last one still waits, and a tenth of all were rejected."""

    def __init__(self, size: int) -> None:
        self.size, self.now = size, timezone.now()
        self.project = project = create_project(slug=SLUG, by=SHELL)
        self.reviewers = [
            members.add_member(project, name=f"reviewer-{n}", roles=["ratifier"], by=SHELL) for n in range(3)
        ]
        agent = keys.create_agent_key(project, name="agent", by=SHELL)[0].agent
        project.chain.refresh_from_db()
        self.seq = project.chain.seq
        self.event_id = Event.objects.latest("pk").pk
        stand_in = _digest("event")
        self.users, self.cases = Table(EndUser(project=project)), Table(Case(project=project))
        self.proposals = Table(Proposal(project=project, op="action", agent=agent, risk="medium", context_json=CONTEXT))
        self.votes, self.runs = Table(Vote(round=0, role="ratifier")), Table(Execution(state="succeeded"))
        self.constraints = Table(Constraint(project=project, reach="case", blocks="tool"))
        self.events = Table(Event(chain=project.chain, hash=stand_in, previous_hash=stand_in))
        self.agent = {"actor": f"agent:{agent.pk}", "actor_name": "agent"}

    def write(self) -> None:
        tables = (self.users, self.cases, self.proposals, self.votes, self.runs, self.constraints, self.events)
        # A proposal and its vote name each other. Checking that would make SQLite scan every proposal for each vote.
        unchecked = connection.constraint_checks_disabled()
        with unchecked, triggers.suspended(), transaction.atomic(), connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.execute("PRAGMA cache_size = -1000000")
            for number in range(self.size):
                self._add_proposal(number)
                if number % 2_000 == 1_999 or number == self.size - 1:
                    for table in tables:
                        table.flush()
            self.project.chain.seq = self.seq
            self.project.chain.save()
            for statement in connection.ops.sequence_reset_sql(no_style(), [table.model for table in tables]):
                cursor.execute(statement)
            if connection.vendor == "postgresql":  # Autovacuum would have done this by now.
                cursor.execute("ANALYZE")

    def _add_proposal(self, number: int) -> None:
        case = number // PROPOSALS_PER_CASE + 1
        user = (case - 1) // CASES_PER_USER + 1
        at = connection.ops.adapt_datetimefield_value(self.now - timedelta(minutes=self.size - number))
        if number % (PROPOSALS_PER_CASE * CASES_PER_USER) == 0:
            key = f"customer-{user}"
            self.users.add(id=user, key=key, key_hash=self.project.fingerprint("user", key))
        if number % PROPOSALS_PER_CASE == 0:
            key = f"order-{case}"
            self.cases.add(id=case, key=key, key_hash=self.project.fingerprint("case", key), end_user_id=user)

        fingerprint, tool = _digest(number), TOOLS[number % len(TOOLS)]
        pk, seq = uuid.UUID(fingerprint[:32]), self.seq + 1
        status = {9: "pending", 2: "rejected"}.get(number % 10, "approved")
        args = {"amount": number % 500, "items": [{"count": 1, "sku": f"SKU-{number}"}], "order_id": f"A{case}"}
        where = {"case_id": case, "end_user_id": user, "tool": tool, "seq": seq, "created_at": at}
        ruled = {} if status == "pending" else {"ruling_id": number + 1, "settled_at": at, "settled_seq": seq + 2}
        self.proposals.add(
            id=pk.hex, status=status, fingerprint=fingerprint, args_json=json.dumps(args), **where, **ruled
        )

        about = {"object_type": "reviews.proposal", "object_id": str(pk), "case_id": case, "at": at}
        self._add_event(verb="proposal.created", data='{"op":"action","risk":"medium"}', **about, **self.agent)
        if ruled:
            self._add_ruling(number, pk, status, about)
        if status == "rejected":
            self.constraints.add(id=fingerprint[32:], rejection_id=pk.hex, **where)
        elif status == "approved":
            self.runs.add(proposal_id=pk.hex, claimed_at=at)
        while self.seq < seq + EVENTS_PER_PROPOSAL - 1:
            self._add_event(verb=LATER_VERBS[self.seq % len(LATER_VERBS)], data="{}", **about, **self.agent)

    def _add_ruling(self, number: int, pk: uuid.UUID, status: str, about: dict[str, Any]) -> None:
        member = self.reviewers[number % len(self.reviewers)]
        outcome, reason = ("approve", "") if status == "approved" else ("reject", f"Reason {number % 7}.")
        self.votes.add(
            id=number + 1, proposal_id=pk.hex, outcome=outcome, member_id=member.pk, at=about["at"], reason=reason
        )
        by = {"actor": f"member:{member.pk}", "actor_name": member.username}
        data = json.dumps({"outcome": outcome, "proposal": str(pk), "role": "ratifier"})
        vote = about | {"object_type": "reviews.vote", "object_id": str(number + 1)}
        self._add_event(verb="vote.cast", data=data, **vote, **by)
        self._add_event(verb=f"proposal.{status}", data="{}", **about, **by)

    def _add_event(self, **columns: Any) -> None:
        self.seq += 1
        self.event_id += 1
        self.events.add(id=self.event_id, seq=self.seq, **columns)


def _digest(value: object) -> str:
    return hashlib.sha256(str(value).encode()).hexdigest()
