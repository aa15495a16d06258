"""Saying who should look at something. An assignment gives nobody a right, and takes none away."""

from django.db.models import Q, QuerySet

from memory_gov.access import permissions
from memory_gov.access.actors import Actor, require
from memory_gov.access.models import Case, Project, User
from memory_gov.audit.chain import Recorder, audited
from memory_gov.core.errors import Conflict, Invalid
from reviews.council import Council
from reviews.models import Proposal
from reviews.policy.current import policy_of, required_today
from reviews.services.lifecycle import require_pending


def assign_proposal(proposal: Proposal, *, to: User | None, by: Actor) -> None:
    with audited(proposal.project, actor=by) as chain:
        _require_assigner(by, proposal.project)
        proposal.refresh_from_db()
        require_pending(proposal, chain.now)
        if to and not _may_rule(to, proposal):
            raise Invalid(f"{to} cannot rule on this proposal.")
        _hand_over(chain, proposal, to)


def assign_case(case: Case, *, to: User | None, by: Actor) -> None:
    """What waits in the case goes with it, unless somebody else was given it. So does what is proposed later."""
    with audited(case.project, actor=by) as chain:
        _require_assigner(by, case.project)
        case.refresh_from_db()
        if case.erased_at:
            raise Conflict("An erased case cannot be assigned.")
        if to and not to.has_perm(permissions.RULE, case.project):
            raise Invalid(f"{to} has no role that may rule in this project.")
        following = list(case.proposals.pending().filter(Q(assignee=None) | Q(assignee=case.assignee)).order_by("seq"))
        _hand_over(chain, case, to)
        for proposal in following:
            _hand_over(chain, proposal, to if to and _may_rule(to, proposal) else None)


def reviewers_of(project: Project) -> QuerySet[User]:
    ruling = project.memberships.filter(role__permissions__codename=permissions.codename(permissions.RULE))
    return User.objects.filter(pk__in=ruling.values("user"), is_active=True).order_by("username")


def _require_assigner(by: Actor, project: Project) -> None:
    manages = by.member and not by.key and by.member.has_perm(permissions.MANAGE, project)
    require(by, permissions.MANAGE if manages else permissions.RULE, project)


def _may_rule(member: User, proposal: Proposal) -> bool:
    return not Council(proposal, required_today(proposal, policy_of(proposal.project))).seat(member).obstacle


def _hand_over(chain: Recorder, subject: Proposal | Case, to: User | None) -> None:
    if subject.assignee == to:
        return
    subject.assignee = to
    subject.save(update_fields=["assignee"])
    noun, case_id = ("case", subject.pk) if isinstance(subject, Case) else ("proposal", subject.case_id)
    if to:
        chain.record(f"{noun}.assigned", subject, case_id=case_id, assignee=to.pk, name=to.username)
    else:
        chain.record(f"{noun}.unassigned", subject, case_id=case_id)
