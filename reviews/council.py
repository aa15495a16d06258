"""Who may vote on a proposal, and whether the votes so far settle it."""

from collections.abc import Iterable
from dataclasses import dataclass

from memory_gov.access import permissions
from memory_gov.access.actors import role_for
from memory_gov.access.models import Membership, Role, User
from memory_gov.core.errors import Forbidden
from reviews.models import Outcome, Proposal, Risk, Vote
from reviews.policy.rules import Requirement


@dataclass(frozen=True)
class Seat:
    """A member's standing on one proposal: the role they rule in, or why they cannot."""

    member: User
    role: str = ""
    covers: frozenset[str] = frozenset()
    obstacle: str = ""
    came_late: bool = False


@dataclass(frozen=True)
class Tally:
    counted: list[Vote]
    votes_missing: int
    roles_missing: frozenset[str]

    @property
    def suffices(self) -> bool:
        return not self.votes_missing and not self.roles_missing


class Council:
    """The members' roles as they stand now, against one requirement. A role removed since a vote voids that vote."""

    def __init__(self, proposal: Proposal, requirement: Requirement) -> None:
        self.proposal = proposal
        self.requirement = requirement
        self._held: dict[User, list[Membership]] = {}
        memberships = proposal.project.memberships.filter(user__is_active=True).select_related("user", "role")
        for membership in memberships.prefetch_related("role__permissions").order_by("user__username"):
            self._held.setdefault(membership.user, []).append(membership)

    def seat(self, member: User) -> Seat:
        held = self._held.get(member, [])
        seat = self._seat_with(member, [membership.role for membership in held])
        if seat.obstacle or self.requirement.risk != Risk.HIGH:
            return seat
        if member.pk == self.proposal.member_id:
            return Seat(member, obstacle="A high-risk proposal is ruled by members other than the one who proposed it.")
        made = self.proposal.created_at
        seat = self._seat_with(
            member, [each.role for each in held if max(each.granted_at, each.role.widened_at) <= made]
        )
        if seat.obstacle:
            late = "A council counts only roles granted before the proposal was made, and yours came later."
            return Seat(member, obstacle=late, came_late=True)
        return seat

    def require_seat(self, member: User) -> Seat:
        seat = self.seat(member)
        if seat.obstacle:
            raise Forbidden(seat.obstacle)
        return seat

    def seats(self) -> list[Seat]:
        return [self.seat(member) for member in self._held]

    def tally(self, votes: Iterable[Vote]) -> Tally:
        counted: dict[User, Vote] = {}
        covered: frozenset[str] = frozenset()
        for vote in votes:
            seat = self.seat(vote.member)
            in_favour = vote.round == self.proposal.round and vote.outcome in (Outcome.APPROVE, Outcome.CORRECT)
            if in_favour and not seat.obstacle and not (vote.via_key_id and self.requirement.risk == Risk.HIGH):
                counted[vote.member] = vote
                covered |= seat.covers
        missing = max(0, self.requirement.votes - len(counted))
        return Tally(list(counted.values()), missing, self.requirement.roles - covered)

    def _seat_with(self, member: User, roles: list[Role]) -> Seat:
        needed = self.proposal.permission
        if not any(needed in role.grants for role in roles):
            return Seat(member, obstacle=f"This takes a role that may {permissions.DESCRIPTIONS[needed]}.")
        covers = self.requirement.roles & {role.name for role in roles}
        if self.requirement.roles and not covers:
            return Seat(member, obstacle=f"This takes the role {' or '.join(sorted(self.requirement.roles))}.")
        return Seat(member, role=min(covers) if covers else role_for(roles, needed), covers=covers)
