from memory_gov.access import permissions
from memory_gov.access.actors import Actor, require
from memory_gov.audit.chain import audited
from reviews.council import Council
from reviews.models import Constraint, Outcome, Proposal
from reviews.services.constraints import file_evidence
from reviews.services.voting import Ballot, cast_vote


def lift(constraint: Constraint, *, reason: str, by: Actor) -> Proposal:
    """A member's own motion to lift a constraint: a proposal, with their vote on it if theirs may count."""
    with audited(constraint.project, actor=by):
        member = require(by, permissions.RULE, constraint.project)
        proposal = file_evidence(constraint, content=reason, by=by).proposal
        assert proposal
        if not Council(proposal, proposal.requirement).seat(member).obstacle:
            cast_vote(proposal, Ballot(Outcome.APPROVE, reason), by=by)
    return proposal
