"""Everything that a reviewer is shown beside one proposal."""

from typing import Any

from django.db.models import Q

from lessons.models import Kind
from memory_gov.access.pages import PageRequest
from memory_gov.access.scopes import Scope
from reviews.council import Council
from reviews.models import RULINGS, Constraint, Op, Outcome, Proposal
from reviews.policy.current import policy_of, required_today
from reviews.policy.rules import StandingTerms
from reviews.services import voting

MOST_EARLIER = 10


def proposal_context(request: PageRequest, proposal: Proposal) -> dict[str, Any]:
    votes = list(proposal.votes.select_related("member").order_by("pk"))
    context: dict[str, Any] = {
        "proposal": proposal,
        "votes": votes,
        "same_before": _same_before(proposal),
        "revisions": list(proposal.revisions.order_by("seq")[:MOST_EARLIER]),
        "lessons_drawn": list(proposal.derivations.order_by("seq")[:MOST_EARLIER]),
        "left_constraint": Constraint.objects.filter(rejection=proposal).first(),
    }
    if proposal.op == Op.STANDING and proposal.args_json:
        context["terms"] = StandingTerms.model_validate_json(proposal.args_json)
    if proposal.target:
        versions = proposal.target.versions
        context["before"] = (
            proposal.target.current if proposal.is_pending else versions.get(number=proposal.base_version)
        )
    if case := proposal.case:
        ruled = case.proposals.filter(status__in=RULINGS).exclude(pk=proposal.pk).in_full()
        context["earlier"] = list(ruled.order_by("-seq")[:MOST_EARLIER])
        notes = case.memories.in_force().filter(kind=Kind.NOTE).select_related("current")
        context["notes"] = list(notes.order_by("-created_at")[:MOST_EARLIER])
    if proposal.op == Op.ACTION and proposal.is_open:
        holding = Constraint.objects.active().holding_in(Scope(request.project, proposal.case)).in_full()
        context["blocking"] = [each for each in holding if each.forbids(proposal.tool, proposal.final_args or {})]
    if proposal.is_pending:
        requirement = required_today(proposal, policy_of(request.project))
        council = Council(proposal, requirement)
        tally = council.tally(votes)
        voted = {vote.member for vote in tally.counted}
        seats = council.seats()
        context |= {
            "requirement": requirement,
            "tally": tally,
            "seat": council.seat(request.user),
            "has_voted": request.user in voted,
            "could_vote": [seat for seat in seats if not seat.obstacle and seat.member not in voted],
            "came_late": [seat for seat in seats if seat.came_late],
            "reason_required": voting.reason_is_required(proposal, requirement, Outcome.APPROVE),
            "invariants": voting.invariants_beside(proposal),
            "is_stale": voting.is_stale(proposal),
            "seen": voting.seen_state(proposal),
        }
    return context


def _same_before(proposal: Proposal) -> list[Proposal]:
    """Other proposals of this very call or change: what ran, what was rejected, and another agent's twin."""
    if not proposal.fingerprint:
        return []
    same = Q(fingerprint=proposal.fingerprint) | Q(
        corrected_fingerprint=proposal.fingerprint, corrected_fingerprint__gt=""
    )
    return list(Proposal.objects.filter(same, seq__lt=proposal.seq).in_full().order_by("-seq")[:MOST_EARLIER])
