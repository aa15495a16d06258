"""The gate's decision.

Most requests repeat an earlier one and change nothing, so the decision starts without the project's lock, and takes it
only to write (which `allow` always does). Whatever the gate reads changes only together with an audit event, so if the
chain has not moved meanwhile the decision goes on. Otherwise it starts over, under the lock.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from memory_gov.access.actors import Actor, require_agent
from memory_gov.access.models import Agent, Case, Project
from memory_gov.access.scopes import Naming
from memory_gov.audit.chain import Recorder, audited
from memory_gov.core import counters, jsontext, limits
from memory_gov.core.errors import Forbidden, Invalid, NotFound
from memory_gov.core.prepared import insert, next_id
from memory_gov.core.rows import build
from memory_gov.core.statements import Reading
from memory_gov.core.text import clean_label, clean_text
from reviews import calls
from reviews.council import Council
from reviews.gate import lookup, recent_cases, standing
from reviews.gate.answers import Answer, Ask, Verdict
from reviews.gate.lookup import History
from reviews.gate.situation import Situation, situation_of
from reviews.models import APPROVALS, Attempt, Constraint, Denial, Execution, Op, Proposal, Status, Vote
from reviews.policy.current import required_today
from reviews.policy.rules import Requirement, Subject
from reviews.services.ending import expire
from reviews.services.lifecycle import open_proposal, raise_requirement, reopen, require_room, settle, waiting_of

ALLOW_REPEATS_FOR = timedelta(seconds=60)


class _StartOver(Exception):
    pass


def ask(project: Project, asked: Ask, *, by: Actor) -> Answer:
    if by.agent is None:
        raise Forbidden("Only an agent key can use the gate.")
    with _Decision(project, asked, by, by.agent) as decision:
        try:
            answer = decision.answer()
        except _StartOver:
            answer = decision.answer()
    if answer.cause == "constraint":
        for constraint in answer.constraints:
            counters.bump(Constraint, constraint.pk, "attempts")
    return answer


class _Decision:
    """Holds the project's lock from the first `writing` until the `with` block ends."""

    def __init__(self, project: Project, asked: Ask, by: Actor, agent: Agent) -> None:
        self.project, self.asked, self.by, self.agent = project, asked, by, agent
        self._lock: AbstractContextManager[Recorder] | None = None
        self._chain: Recorder | None = None
        self.tool = clean_label(asked.tool, field="tool", required=True)
        self.gate = clean_label(asked.gate, field="gate")
        self.args_json = jsontext.canonical_arguments(asked.args)
        self.attempt_name = project.fingerprint("attempt", asked.call_id or "")
        self.naming = Naming(project, by=by, case=asked.case, user_id=asked.user_id)
        self.now = datetime.now(UTC)
        self.history = History([], None, is_repeat=False)
        self.situation = self._look()
        # What only a new call needs. Read with the lock if the call looks new, and otherwise if it turns out to be.
        self._waiting: Reading[tuple[int]] | None = None
        self._standing: Reading[tuple[int]] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *ending: Any) -> None:
        if self._lock:
            self._lock.__exit__(*ending)

    def writing(self, *along: Reading[Any] | None) -> Recorder:
        if self._chain is not None:
            return self._chain
        if self.history.asked_before is None:
            self._waiting = waiting_of.later(self.agent.id)
            if self.situation.has_standing_approvals:
                self._standing = lookup.standing_ids.later(self.project.id, self.tool, self.now)
        lock = audited(self.project, actor=self.by, along=[self._waiting, self._standing, *along])
        self._chain = chain = lock.__enter__()
        self._lock, self.now = lock, chain.now
        if has_moved := chain.head.seq != self.situation.head:
            self.situation = self._look()
        require_agent(self.by, self.project, to="use the gate", key=self.situation.key)
        # These three run out by the clock alone, and the wait for the lock may have been long.
        if has_moved or any(each.expires_at or each.standing_id or each.run for each in self.history.proposals):
            raise _StartOver
        return chain

    def _look(self) -> Situation:
        token = self.asked.token
        self._claims = lookup.claimed_with.later(token.token_hash) if token else None
        self._place_in(recent_cases.guess(self.naming.case_hash))
        self._past = self._proposals() if self._case_id else None
        return situation_of(self.agent, self.by.key, self.naming, along=[self._claims, self._past])

    def _place_in(self, case_id: int | None) -> None:
        self._case_id = case_id
        if case_id:
            self.fingerprint = calls.fingerprint(self.project, case_id, self.tool, self.args_json)

    def _proposals(self) -> Reading[Any]:
        return lookup.proposals_of.later(self.fingerprint, self.attempt_name, self.asked.grounds.revises)

    def _read(self) -> None:
        asked, situation = self.asked, self.situation
        self.scope = scope = self.naming.scope_of(situation.case, situation.user)
        if scope.case is None or (asked.user_id is not None and scope.case.end_user_id is None):
            case_id = None if scope.case else next_id(Case)
            self.scope = self.naming.complete(self.writing(case_id), scope, case_id=case_id)
        assert self.scope.case
        self.case = self.scope.case
        if self._case_id != self.case.id:
            self._place_in(self.case.id)
            self._past = None
            recent_cases.remember(self.naming.case_hash, self.case.id)

        self.claimed_here = self._claims.first if self._claims else None
        if asked.token and self.claimed_here:
            asked.token.require_same_request(self.claimed_here.request_hash)
        if scope.case:
            past = (self._past or self._proposals()).rows
            self.history = lookup.history_among(past, self.agent, asked.grounds.revises, asked.repeats)
        self.constraints = lookup.active_constraints(self.scope) if situation.meets_constraints else []

    def answer(self) -> Answer:
        self._read()
        history, stopped = self.history, self.situation.stopped
        for earlier in history.proposals:
            earlier.project = self.project
            if earlier.is_overdue(self.now):
                self.writing()
                expire(earlier)
        proposal = history.asked_before or self._join(history)
        blocking = self._blocking(proposal)

        if proposal and (run := proposal.run):
            lost = run == self.claimed_here and run.report is None and self.now - run.claimed_at <= ALLOW_REPEATS_FOR
            if lost and not (blocking or stopped or self.case.closed_at):
                self.writing()
                return self._say(Verdict.ALLOW, proposal)
            return self._say(Verdict.SPENT, proposal)
        if stopped:
            return self._say(Verdict.DENY, proposal, "stopped")
        if blocking:
            self._audit_first_denial(blocking)
            return self._say(Verdict.DENY, proposal, "constraint", blocking)
        if proposal and not proposal.is_pending and proposal.status not in APPROVALS:
            return self._say(Verdict.DENY, proposal, proposal.status)
        if self.case.closed_at:
            return self._say(Verdict.DENY, None, Status.WITHDRAWN)
        return self._review(proposal, history)

    def _review(self, proposal: Proposal | None, history: History) -> Answer:
        policy = self.situation.policy
        args = proposal.final_args if proposal and policy.rules else self.asked.args
        needed = policy.assess(Subject(tool=self.tool, gate=self.gate, args=args, at_least=self.asked.grounds.risk))
        if proposal is None:
            proposal = self._propose(needed, history)
        elif proposal.gate == self.gate:  # Then the proposal has just been assessed.
            needed |= proposal.requirement | policy.requirement(proposal.risk)
        else:
            needed |= required_today(proposal, policy)
        if proposal.is_pending:
            if needed != proposal.requirement:
                raise_requirement(self.writing(), proposal, needed)
            return self._say(Verdict.WAIT, proposal)
        if not self._got_enough(proposal, needed):
            return self._say(Verdict.WAIT, self._carry_over(proposal, needed))
        if not self.asked.claim:
            return self._say(Verdict.READY, proposal)
        self._claim(proposal)
        return self._say(Verdict.ALLOW, proposal)

    def _join(self, history: History) -> Proposal | None:
        """A retry under a new name joins the open proposal, so that it cannot become a second run."""
        proposal = next((each for each in history.proposals if each.is_open), None)
        if proposal:
            self._tie_attempt(proposal)
            self.writing().record("proposal.joined", proposal)
        return proposal

    def _tie_attempt(self, proposal: Proposal) -> None:
        self.writing()
        insert(build(Attempt, proposal=proposal, name_hash=self.attempt_name, revises_id=self.asked.grounds.revises))

    def _blocking(self, proposal: Proposal | None) -> list[Constraint]:
        versions = [self.asked.args, *([proposal.final_args] if proposal and proposal.correction_id else [])]
        return [each for each in self.constraints if any(each.forbids(self.tool, args or {}) for args in versions)]

    def _audit_first_denial(self, blocking: Sequence[Constraint]) -> None:
        first = blocking[0]
        if not self.case.erased_at and not lookup.denials(first.pk, self.fingerprint):
            self.writing().record("call.denied", first, case_id=self.case.pk, tool=self.tool)
            Denial.objects.create(constraint=first, case=self.case, fingerprint=self.fingerprint)

    def _propose(self, needed: Requirement, history: History) -> Proposal:
        chain, asked = self.writing(), self.asked
        calls.check_schema(asked.schema)
        self._retire_revised()
        proposal = build(
            Proposal,
            project=self.project,
            op=Op.ACTION,
            agent=self.agent,
            case=self.case,
            end_user_id=self.case.end_user_id,
            tool=self.tool,
            gate=self.gate,
            args_json=self.args_json,
            fingerprint=self.fingerprint,
            schema_json=jsontext.stored(asked.schema, field="schema"),
            summary=clean_text(asked.summary, field="summary", limit=limits.SUMMARY_CHARS),
            **asked.grounds.fields(reason_required=False),
        )
        # A repeat or a revision is never routine: a person has seen this call, or it has already run.
        routine = not (history.is_repeat or asked.grounds.revises)
        may_stand = self._standing.rows if self._standing else self.situation.has_standing_approvals
        rule = standing.covering(proposal, needed) if routine and may_stand else None
        if rule is None:
            require_room(self.project, self.by, counted=self._waiting)
        open_proposal(chain, proposal, needed, policy=self.situation.policy)
        self._tie_attempt(proposal)
        if rule:
            standing.apply(chain, proposal, rule)
        return proposal

    def _retire_revised(self) -> None:
        if (revises := self.asked.grounds.revises) is None:
            return
        earlier = self.case.proposals.filter(pk=revises).first()
        if earlier is None:
            raise NotFound("there is no such proposal in this case.", field="revises")
        if earlier.op != Op.ACTION:
            raise Invalid("must name an action.", field="revises")
        if earlier.agent_id == self.agent.pk and earlier.is_open:  # Or both the call and its revision could run.
            settle(self.writing(), earlier, Status.WITHDRAWN, cause="revised")

    def _got_enough(self, proposal: Proposal, needed: Requirement) -> bool:
        if proposal.standing_id and proposal.standing:
            return proposal.standing.is_live and standing.may_stand_in(proposal.standing, needed)
        if proposal.requirement.covers(needed):
            return True
        return Council(proposal, needed).tally().suffices

    def _carry_over(self, approved: Proposal, needed: Requirement) -> Proposal:
        """Ask for the rest of the review on a linked proposal, which starts with the votes so far."""
        chain = self.writing()
        approved.superseded = True
        approved.save(update_fields=["superseded"])
        linked = reopen(chain, approved, needed, expires_at=approved.expires_at)
        chain.record("proposal.superseded", approved, by=linked.pk)
        for vote in approved.votes.filter(round=approved.round).order_by("pk"):
            copy = Vote(
                **{name: getattr(vote, name) for name in (*Vote.FACTS, *Vote.TEXT)} | {"proposal_id": linked.pk}
            )
            chain.create("vote.carried", copy, proposal=linked.pk, outcome=copy.outcome, role=copy.role)
            if vote.pk == approved.correction_id:
                linked.correction, linked.corrected_fingerprint = copy, approved.corrected_fingerprint
        linked.round = approved.round
        linked.save(update_fields=["round", "correction", "corrected_fingerprint"])
        return linked

    def _claim(self, proposal: Proposal) -> None:
        chain, token = self.writing(), self.asked.token
        hashes = {"token_hash": token.token_hash, "request_hash": token.request_hash} if token else {}
        insert(build(Execution, proposal=proposal, claimed_at=chain.now, **hashes))
        chain.record("call.claimed", proposal)

    def _say(
        self, verdict: Verdict, proposal: Proposal | None, cause: str | None = None, blocking: Sequence[Constraint] = ()
    ) -> Answer:
        return Answer(verdict, self.scope, proposal, cause, blocking)
