"""Collects a brief's entries, in the order in which they matter."""

from collections.abc import Iterator

from django.db.models import Q

from lessons.models import Kind, Memory, MemoryScope
from memory_gov.access.scopes import Scope
from memory_gov.core import jsontext
from memory_gov.core.text import one_line
from reviews.brief.layout import Entry, quoted
from reviews.models import APPROVALS, RULINGS, Constraint, Op, Proposal, Vote

_SECTIONS = {
    "invariant": "invariants",
    "lesson": "lessons",
    "fact": "facts",
    "preference": "preferences",
    "note": "notes",
}


def gather(scope: Scope) -> list[Entry]:
    return [*_rulings(scope), *_constraints(scope), *_waiting(scope), *_memories(scope)]


def _rulings(scope: Scope) -> Iterator[Entry]:
    if scope.case is None:
        return
    ruled = list(scope.case.proposals.filter(status__in=RULINGS, superseded=False).in_full().order_by("-settled_seq"))
    latest_at_gate = next((each for each in ruled if each.op == Op.ACTION), None)
    for proposal in ruled:
        vote = proposal.ruling
        assert vote
        signed = f"by {vote.role} at {proposal.settled_at:%Y-%m-%d %H:%M} UTC"
        text = f"- {proposal.get_status_display().upper()} {signed}: {_subject(proposal)}"
        if vote.reason:
            text += f"\n  Reason: {one_line(vote.reason)}"
        if proposal.op == Op.ACTION:
            text += f"\n  Then: {proposal.run.get_state_display().lower() if proposal.run else 'has not run'}."
        yield Entry("rulings", text, proposal, essential=proposal == latest_at_gate)


def _constraints(scope: Scope) -> Iterator[Entry]:
    for constraint in Constraint.objects.active().holding_in(scope).in_full().order_by("-seq"):
        what = {"tool": "", "call": " (one exact call)"}.get(
            constraint.blocks, f" (matching {', '.join(constraint.match)})"
        )
        until = f" until a reviewer confirms: {one_line(constraint.until)}" if constraint.until else ""
        text = f"- {', '.join(constraint.tools)}{one_line(what) and ' ' + one_line(what)} is blocked{until}"
        yield Entry(
            "constraints",
            f"{text}\n  Reason: {one_line(constraint.reason)}\n  Constraint id: {constraint.pk}",
            constraint,
            True,
        )


def _waiting(scope: Scope) -> Iterator[Entry]:
    for proposal in scope.case.proposals.pending().in_full().order_by("seq") if scope.case else ():
        yield Entry("waiting", f"- {_subject(proposal)} (proposal {proposal.pk})", proposal)


def _memories(scope: Scope) -> Iterator[Entry]:
    memories = (
        Memory.objects.in_force().select_related("current").filter(current__erased_at=None).order_by("-current__seq")
    )
    found = list(memories.visible_in(scope))
    if scope.case:
        voters = Vote.objects.filter(proposal__case=scope.case).values("member")
        handlers = Q(member__in=voters) | Q(member=scope.case.assignee_id or 0)
        found += memories.filter(handlers, project=scope.project, scope=MemoryScope.MEMBER)
    for memory in found:
        content = memory.current.content
        whose = {"member": "The reviewer: ", "user": "The user: "}.get(memory.scope, "")
        text = f"Unreviewed:\n{quoted(content)}" if memory.kind == Kind.NOTE else f"- {whose}{one_line(content)}"
        yield Entry(_SECTIONS[memory.kind], text, memory, essential=memory.kind == Kind.INVARIANT)


def _subject(proposal: Proposal) -> str:
    if proposal.op != Op.ACTION:
        return proposal.title if proposal.op == Op.LIFT else proposal.kind_label.lower()
    args = proposal.final_args if proposal.status in APPROVALS else proposal.args
    return f"{proposal.tool} {one_line(jsontext.canonical(args)[:500])}"
