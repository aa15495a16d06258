"""Drafts found in an agent's output, and what members decide about them."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings

from lessons.models import MemoryScope
from memory_gov.access import permissions
from memory_gov.access.actors import Actor, require, require_contributor
from memory_gov.access.models import Project
from memory_gov.access.scopes import Scope, mention
from memory_gov.audit.chain import audited
from memory_gov.core import jsontext, limits
from memory_gov.core.errors import Conflict, Invalid, TooLarge, TryLater
from memory_gov.core.text import clean_text, fold
from reviews.learning.echoes import Echoes
from reviews.learning.models import Draft, Work, WorkReview
from reviews.learning.suggestion_parser import Found, Parsed, TooMuchText, parse_suggestions
from reviews.models import Op
from reviews.services.lifecycle import Grounds
from reviews.services.proposing import Change, Proposed, propose_memory

TEMPLATE = "<kind of situation>"  # From the prompt in docs/learning.md, which a weak model copies.


@dataclass(frozen=True)
class Submitted:
    """`work` is None when the text held no draft, and then nothing is stored."""

    work: Work | None
    problems: list[str]


def submit_work(
    project: Project, text: str, *, case: str | None = None, user_id: str | None = None, context: Any = None, by: Actor
) -> Submitted:
    jsontext.check_text(text, field="text")
    context_json = jsontext.stored(context, field="context")
    try:
        parsed = parse_suggestions(text)
    except TooMuchText as error:
        raise TooLarge(str(error), field="text") from None
    with audited(project, actor=by) as chain:
        require_contributor(by, project)
        scope = mention(chain, project, by=by, case=case, user_id=user_id)
        if scope.case and scope.case.erased_at:
            raise Conflict("this case is closed.", field="case")
        fingerprint = project.fingerprint("work", by.ref, scope.case and scope.case.pk, scope.user_pk, fold(text))
        if same := project.works.filter(fingerprint=fingerprint).first():
            return Submitted(same, same.problems)
        new, problems = _worth_drafting(parsed, scope)
        if not new:
            return Submitted(None, problems)
        _require_room(project, by)
        work = Work(
            project=project,
            agent=by.agent,
            member=by.member,
            case=scope.case,
            end_user_id=scope.user_pk,
            created_at=chain.now,
            text=text,
            fingerprint=fingerprint,
            context_json=context_json,
            problems_json=jsontext.stored(problems or None, field="text"),
        )
        chain.create("work.submitted", work)
        for position, found in enumerate(new):
            draft = Draft(work=work, position=position, line=found.line, content=found.content)
            chain.create("draft.created", draft, work=work.pk)
    return Submitted(work, problems)


def review_work(work: Work, verdict: str, feedback: str = "", *, by: Actor) -> None:
    """Judge the work itself. No verdict accepts or dismisses a draft."""
    if verdict not in WorkReview.Verdict.values:
        raise Invalid("must be approved, needs_rework or rejected.", field="verdict")
    feedback = clean_text(feedback, field="feedback", required=verdict != WorkReview.Verdict.APPROVED)
    with audited(work.project, actor=by) as chain:
        member = require(by, permissions.RULE, work.project)
        work.refresh_from_db()
        if work.erased_at:
            raise Conflict("This work has been erased.")
        review = WorkReview(work=work, member=member, verdict=verdict, at=chain.now, feedback=feedback)
        chain.create("work.reviewed", review, work=work.pk, verdict=verdict)
        work.review = review
        work.save(update_fields=["review"])


def accept_draft(
    draft: Draft,
    *,
    content: str | None = None,
    scope: str = MemoryScope.PROJECT,
    despite_verdict: bool = False,
    by: Actor,
) -> Proposed:
    """Make the draft, as the member edited it, a pending proposal."""
    project = draft.work.project
    with audited(project, actor=by) as chain:
        member = require(by, permissions.RULE, project)
        _refresh_open(draft)
        work = Work.objects.select_related("review", "case", "end_user").get(pk=draft.work_id)
        if work.is_faulted and not despite_verdict:
            raise Conflict(
                f"this work is marked “{work.review}”. Confirm that the suggestion holds all the same.",
                field="despite_verdict",
            )
        evidence = {
            "suggestion": draft.content,
            "line": draft.line,
            "verdict on the work": str(work.review or "Not reviewed"),
        }
        proposed = propose_memory(
            project,
            Change(Op.ADD, draft.content if content is None else content, scope),
            Grounds(f"Suggested by {work.author} in its output, and accepted by {member}.", evidence, work.context),
            case=work.case.key if work.case else None,
            user_id=work.user.key if work.user else None,
            origin="a suggestion in an agent's output",
            in_hindsight=True,
            by=by,
        )
        draft.state, draft.decided_by, draft.proposal = Draft.State.ACCEPTED, member, proposed.proposal
        draft.save(update_fields=["state", "decided_by", "proposal"])
        chain.record("draft.accepted", draft, proposal=draft.proposal_id, despite_verdict=work.is_faulted or None)
    return proposed


def dismiss_draft(draft: Draft, *, by: Actor) -> None:
    with audited(draft.work.project, actor=by) as chain:
        member = require(by, permissions.RULE, draft.work.project)
        _refresh_open(draft)
        draft.state, draft.decided_by = Draft.State.DISMISSED, member
        draft.save(update_fields=["state", "decided_by"])
        chain.record("draft.dismissed", draft)


def _worth_drafting(parsed: Parsed, scope: Scope) -> tuple[list[Found], list[str]]:
    if not parsed.suggestions:
        return [], parsed.problems
    echoes, problems = Echoes(scope), list(parsed.problems)
    new: dict[str, Found] = {}
    for found in parsed.suggestions:
        if len(found.content) > limits.CONTENT_CHARS:
            problems.append(f"Line {found.line}: the suggestion is longer than {limits.CONTENT_CHARS:,} characters.")
        elif earlier := new.get(fold(found.content)):
            problems.append(f"Line {found.line}: the suggestion repeats the one on line {earlier.line}.")
        elif TEMPLATE in found.content:
            problems.append(f"Line {found.line}: the suggestion repeats the prompt's template.")
        elif found.content in echoes:
            problems.append(f"Line {found.line}: the suggestion repeats what is already remembered.")
        else:
            new[fold(found.content)] = found
    return list(new.values()), problems


def _require_room(project: Project, by: Actor) -> None:
    most = settings.PENDING_PER_AGENT
    own = {"work__project": project, "work__agent": by.agent, "work__member": by.member}
    if Draft.objects.filter(state=Draft.State.OPEN, erased_at=None, **own).order_by()[most - 1 : most].exists():
        raise TryLater(f"This caller already has {most:,} drafts waiting, which is the limit.", retry_after=60)


def _refresh_open(draft: Draft) -> None:
    draft.refresh_from_db()
    if draft.erased_at:
        raise Conflict("This draft has been erased.")
    if draft.state != Draft.State.OPEN:
        raise Conflict(f"{draft.decided_by} has already {draft.state} this draft.")
