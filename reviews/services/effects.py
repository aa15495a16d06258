"""What an approval sets in motion, for each kind of proposal."""

from datetime import timedelta

from lessons import services as memories
from lessons.models import Memory, MemoryScope
from memory_gov.access.actors import Actor
from memory_gov.access.scopes import Scope
from memory_gov.audit.chain import Recorder
from memory_gov.core import jsontext
from reviews.models import MEMORY_OPS, Op, Proposal, StandingApproval, Status, Vote
from reviews.policy.rules import Policy, StandingTerms
from reviews.services.lifecycle import settle


def carry_out(chain: Recorder, proposal: Proposal, deciding: Vote, policy: Policy, *, by: Actor) -> None:
    # The correction's reason is the one that explains what was approved.
    correction = proposal.correction if proposal.correction_id else None
    settle(chain, proposal, Status.CORRECTED if correction else Status.APPROVED, ruling=correction or deciding)
    if proposal.op in MEMORY_OPS:
        proposal.memory = memory = _change_memory(proposal, memories.Warrant(deciding.role, proposal.pk), by)
        proposal.save(update_fields=["memory"])
        if (days := policy.review_lessons_after_days) and memory.scope == MemoryScope.PROJECT and not memory.removed_at:
            memories.set_review_date(memory, (chain.now + timedelta(days=days)).date(), by=by)
    elif proposal.op == Op.STANDING:
        until = chain.now + timedelta(days=StandingTerms.model_validate_json(proposal.args_json).days)
        standing = StandingApproval.objects.create(project=proposal.project, proposal=proposal, expires_at=until)
        chain.record("standing.granted", standing, proposal=proposal.pk, expires_at=until)
    elif proposal.op == Op.LIFT and (constraint := proposal.constraint):
        constraint.lifted_at = chain.now
        constraint.save(update_fields=["lifted_at"])
        chain.record("constraint.lifted", constraint, proposal=proposal.pk, reach=constraint.reach)
        for other in constraint.lifts.pending():
            settle(chain, other, Status.WITHDRAWN, cause="lifted")


def _change_memory(proposal: Proposal, warrant: memories.Warrant, by: Actor) -> Memory:
    properties = jsontext.loaded(proposal.properties_json) or {}
    words = memories.Words(proposal.final_content, proposal.group, proposal.topic, properties=properties)
    if proposal.target is None:
        scope = Scope(proposal.project, proposal.case, proposal.end_user)
        return memories.remember(scope, proposal.scope, words, invariant=proposal.invariant, warrant=warrant, by=by)
    if proposal.op == Op.MODIFY:
        memories.revise(proposal.target, words, warrant=warrant, by=by)
    else:
        memories.forget(proposal.target, warrant=warrant, by=by)
    return proposal.target
