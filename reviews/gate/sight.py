"""What the gate knows of a call, read in as few round trips as the data allows."""

from functools import cached_property
from typing import Any

from django.utils import timezone

from memory_gov.access.actors import Actor
from memory_gov.access.models import Agent, Project
from memory_gov.access.scopes import Naming
from memory_gov.core.statements import Reading, together
from reviews import calls
from reviews.gate import lookup
from reviews.gate.answers import Ask
from reviews.gate.lookup import History
from reviews.models import Constraint, Execution
from reviews.policy.current import policy_from
from reviews.services.lifecycle import waiting_of


class Sight:
    """True for as long as the project's chain stands at `head`, which is why that is read first."""

    def __init__(self, project: Project, asked: Ask, by: Actor, agent: Agent, *, tool: str, args_json: str) -> None:
        self._project, self._asked, self._agent, self._tool = project, asked, agent, tool
        self.naming = Naming(project, by=by, case=asked.case, user_id=asked.user_id)
        situation = lookup.situation.later(agent.pk)
        together(situation, *self.naming.readings)
        ((self.head, document, *stops),) = situation.rows
        self.policy, self.stopped = policy_from(document), any(stops)

        self.scope = self.naming.find()
        case = self.scope.case
        self.is_mentioned = case is not None and (asked.user_id is None or case.end_user_id is not None)
        self.attempt_name = project.fingerprint("attempt", asked.call_id or "")
        self._claim = lookup.claimed_with.later(asked.token.token_hash) if asked.token else None
        self._constraint_probe = lookup.probe_constraints(self.scope)
        self.fingerprint, self._proposals = "", None  # A case that is yet to be made has no past.
        if case:
            self.fingerprint = calls.fingerprint(project, case.pk, tool, args_json)
            self._proposals = lookup.proposals_of.later(self.fingerprint, self.attempt_name, asked.grounds.revises)
            together(self._claim, self._proposals, self._constraint_probe)

    def unread(self) -> list[Reading[Any] | None]:
        for_a_new_call = [] if self.history.asked_before else [self.standing_probe, self.waiting]
        return [self._claim, self._constraint_probe, *for_a_new_call]

    @property
    def claimed_here(self) -> Execution | None:
        """The claim that an earlier copy of this very request made."""
        run = self._claim.first if self._claim else None
        if run and self._asked.token:
            self._asked.token.require_same_request(run.request_hash)
        return run

    @cached_property
    def history(self) -> History:
        found = self._proposals.rows if self._proposals else []
        return lookup.history_among(found, self._agent, self._asked.grounds.revises, self._asked.repeats)

    @cached_property
    def constraints(self) -> list[Constraint]:
        return lookup.active_constraints(self.scope, probe=self._constraint_probe)

    @cached_property
    def standing_probe(self) -> Reading[Any]:
        return lookup.probe_standing(self._project.pk, self._tool, timezone.now())

    @cached_property
    def waiting(self) -> Reading[tuple[int]]:
        return waiting_of.later(self._agent.pk)
