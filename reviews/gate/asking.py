"""The gate's decision.

Most requests repeat an earlier one and change nothing, so the decision is first tried without the project's lock. As
soon as it needs to write (and `allow` always does), it starts over under the lock. Whatever the gate reads changes only
together with an audit event, so if the chain has not moved meanwhile, what was read is used again.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from memory_gov.access.actors import Actor, Credentials, require_agent
from memory_gov.access.models import Agent, Project
from memory_gov.audit.chain import Recorder, audited
from memory_gov.core import counters, jsontext, limits
from memory_gov.core.errors import Forbidden, Invalid, NotFound
from memory_gov.core.prepared import insert
from memory_gov.core.rows import build
from memory_gov.core.statements import Reading
from memory_gov.core.text import clean_label, clean_text
from reviews import calls
from reviews.council import Council
from reviews.gate import lookup, standing
from reviews.gate.answers import Answer, Ask, Verdict
from reviews.gate.lookup import History
from reviews.gate.sight import Sight
from reviews.models import APPROVALS, Attempt, Constraint, Denial, Execution, Op, Proposal, Status, Vote
from reviews.policy.current import required_today
from reviews.policy.rules import Requirement, Subject
from reviews.services.ending import expire
from reviews.services.lifecycle import open_proposal, raise_requirement, reopen, require_room, settle

ALLOW_REPEATS_FOR = timedelta(seconds=60)


class _NeedsLock(Exception):
    pass


def ask(project: Project, asked: Ask, *, by: Actor) -> Answer:
    if by.agent is None:
        raise Forbidden("Only an agent key can use the gate.")
    decision = _Decision(project, asked, by, by.agent)
    try:
        answer = decision.answer()
    except _NeedsLock:
        with audited(project, actor=by, along=decision.wanted_under_lock()) as chain:
            require_agent(by, project, to="use the gate", credentials=decision.credentials)
            answer = decision.answer_locked(chain)
    if answer.cause == "constraint":
        for constraint in answer.constraints:
            counters.bump(Constraint, constraint.pk, "attempts")
    return answer


class _Decision:
    def __init__(self, project: Project, asked: Ask, by: Actor, agent: Agent) -> None:
        self.project, self.asked, self.by, self.agent = project, asked, by, agent
        self._chain: Recorder | None = None
        self.tool = clean_label(asked.tool, field="tool", required=True)
        self.gate = clean_label(asked.gate, field="gate")
        self.args_json = jsontext.canonical_arguments(asked.args)
        self.now = timezone.now()
        self._sight = self._look()
        self.credentials = Credentials(by, project)

    def wanted_under_lock(self) -> list[Reading[Any] | None]:
        """What is likely to be read next, so that it can travel with the request for the lock."""
        return [*self.credentials.readings, *self._sight.unread()]

    def answer_locked(self, chain: Recorder) -> Answer:
        self._chain, self.now = chain, chain.now
        if chain.head.seq != self._sight.head:
            self._sight = self._look()
        return self.answer()

    def _look(self) -> Sight:
        return Sight(self.project, self.asked, self.by, self.agent, tool=self.tool, args_json=self.args_json)

    def writing(self) -> Recorder:
        if self._chain is None:
            raise _NeedsLock
        return self._chain

    def answer(self) -> Answer:
        sight = self._sight
        self.scope = sight.scope if sight.is_mentioned else sight.naming.mention(self.writing())
        assert self.scope.case
        self.case = self.scope.case
        self.fingerprint = sight.fingerprint or calls.fingerprint(self.project, self.case.pk, self.tool, self.args_json)
        claimed_here, history, stopped = sight.claimed_here, sight.history, sight.stopped
        for earlier in history.proposals:
            earlier.project = self.project
            if earlier.is_overdue(self.now):
                self.writing()
                expire(earlier)
        proposal = history.asked_before or self._join(history)
        blocking = self._blocking(proposal)

        if proposal and (run := proposal.run):
            lost = run == claimed_here and run.report is None and self.now - run.claimed_at <= ALLOW_REPEATS_FOR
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
        policy = self._sight.policy
        args = proposal.final_args if proposal else self.asked.args
        needed = policy.assess(Subject(tool=self.tool, gate=self.gate, args=args, at_least=self.asked.grounds.risk))
        if proposal is None:
            proposal = self._propose(needed, history)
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
        insert(
            build(Attempt, proposal=proposal, name_hash=self._sight.attempt_name, revises_id=self.asked.grounds.revises)
        )

    def _blocking(self, proposal: Proposal | None) -> list[Constraint]:
        versions = [self.asked.args, *([proposal.final_args] if proposal and proposal.correction_id else [])]
        return [
            each for each in self._sight.constraints if any(each.forbids(self.tool, args or {}) for args in versions)
        ]

    def _audit_first_denial(self, blocking: Sequence[Constraint]) -> None:
        first = blocking[0]
        if not self.case.erased_at and not lookup.denials(first.pk, self.fingerprint):
            self.writing().record("call.denied", first, case_id=self.case.pk, tool=self.tool)
            Denial.objects.create(constraint=first, case=self.case, fingerprint=self.fingerprint)

    def _propose(self, needed: Requirement, history: History) -> Proposal:
        chain, asked, sight = self.writing(), self.asked, self._sight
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
        rule = standing.covering(proposal, needed, probe=sight.standing_probe) if routine else None
        if rule is None:
            require_room(self.project, self.by, counted=sight.waiting)
        open_proposal(chain, proposal, needed, policy=sight.policy)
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
        if proposal.standing:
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
