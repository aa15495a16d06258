"""Buffering the parts of an episode."""

import uuid
from collections.abc import Mapping
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from memory_gov.access.actors import SYSTEM, Actor, require_contributor
from memory_gov.access.models import Project
from memory_gov.access.scopes import Scope, mention
from memory_gov.audit.chain import Recorder, audited
from memory_gov.core import limits
from memory_gov.core.errors import Conflict, Forbidden, Invalid, TryLater
from memory_gov.core.text import check_identifier, clean_label, clean_text
from reviews.learning.models import Episode, EpisodePart, Part, Source
from reviews.learning.services.drafting import start_drafting


def record_experience(
    project: Project,
    parts: Mapping[str, str],
    *,
    name: str | None = None,
    source: str = "",
    group: str = "",
    case: str | None = None,
    user_id: str | None = None,
    by: Actor,
) -> Episode:
    """Add one or more parts (`{"feedback": text}`) to an episode, and draft its lesson if that completes it.

    With no `name`, they join the one open episode of this caller, group and user that lacks them, or start one.
    """
    contents = _cleaned(parts, source)
    group = clean_label(group, field="group")
    with audited(project, actor=by) as chain:
        require_contributor(by, project)
        if by.key is None:
            raise Forbidden("Experience is recorded with a key.")
        # Feedback often comes after the case has closed.
        scope = mention(chain, project, by=by, case=case, user_id=user_id)
        if scope.case and scope.case.erased_at:
            raise Conflict("this case is closed.", field="case")
        if name is None:
            found = _lacking(contents, scope, group, chain.now, by)
        else:
            found = _named(check_identifier(name, field="episode"), scope, group, chain.now, by)
        episode = found or _open(chain, scope, name or str(uuid.uuid4()), by)
        if not (new := _not_yet_held(episode, contents)):
            return episode
        episode.case, episode.end_user_id = episode.case or scope.case, episode.end_user_id or scope.user_pk
        episode.group, episode.updated_at = episode.group or group, chain.now
        if source == Source.END_USER and episode.user is None:
            raise Invalid("is required for an end user's feedback, which stays in their scope.", field="user_id")
        episode.save(update_fields=["case", "end_user", "group", "updated_at"])
        for part, content in new.items():
            row = EpisodePart(episode=episode, part=part, source=source, key=by.key, at=chain.now, content=content)
            chain.create("episode.part_recorded", row, episode=episode.pk, part=part, source=source or None)
        if not episode.missing:
            start_drafting(chain, episode, by=by)
    return episode


def expire_stale_episodes() -> None:
    stale = Episode.objects.filter(state=Episode.State.OPEN, updated_at__lte=_stale_before(timezone.now()))
    for episode in stale.select_related("project")[:1_000]:
        with audited(episode.project, actor=SYSTEM) as chain:
            if stale.filter(pk=episode.pk).update(state=Episode.State.EXPIRED):
                chain.record("episode.expired", episode)


def _cleaned(parts: Mapping[str, str], source: str) -> dict[str, str]:
    if not parts or not set(parts) <= set(Part.values):
        raise Invalid("must be task_goal, actions_taken or feedback.", field="part")
    if source and source not in Source.values:
        raise Invalid("must be human, self, judge or end_user.", field="source")
    return {
        part: clean_text(text, field="content", limit=limits.CONTENT_CHARS, required=True)
        for part, text in parts.items()
    }


def _stale_before(now: datetime) -> datetime:
    return now - timedelta(days=settings.EPISODE_DAYS)


def _live(project: Project, now: datetime) -> QuerySet[Episode]:
    stale = {"state__in": [Episode.State.OPEN, Episode.State.EXPIRED], "updated_at__lte": _stale_before(now)}
    found = project.episodes.filter(erased_at=None).exclude(state=Episode.State.EXPIRED).exclude(**stale)
    return found.select_related("case__end_user", "end_user")


def _named(name: str, scope: Scope, group: str, now: datetime, by: Actor) -> Episode | None:
    """One name in two cases, or for two users, is two episodes."""
    same_name = _live(scope.project, now).filter(name_hash=scope.project.fingerprint("episode", name))
    fitting = [episode for episode in same_name if _fits(episode, scope, group, by)]
    exact = [episode for episode in fitting if _place(episode) == _asked(scope, group)]
    if len(exact or fitting) > 1:
        raise Conflict("several episodes have this name. Name the case, user_id or group too.", field="episode")
    return next(iter(exact or fitting), None)


def _lacking(contents: Mapping[str, str], scope: Scope, group: str, now: datetime, by: Actor) -> Episode | None:
    own = _live(scope.project, now).filter(state=Episode.State.OPEN, agent=by.agent, member=by.member, group=group)
    lacking = own.filter(end_user=scope.user_pk).exclude(parts__part__in=list(contents))
    fitting = [episode for episode in lacking if _fits(episode, scope, group, by)]
    if len(fitting) > 1:
        raise Conflict(
            f"{len(fitting)} open episodes of this caller, group and user lack {' and '.join(contents)}, so it is not "
            "clear which is meant. Send a task's parts together, name its case, or name the episode."
        )
    return next(iter(fitting), None)


def _place(episode: Episode) -> tuple[object, ...]:
    return episode.case_id, episode.user.pk if episode.user else None, episode.group or None


def _asked(scope: Scope, group: str) -> tuple[object, ...]:
    return scope.case.pk if scope.case else None, scope.user_pk, group or None


def _fits(episode: Episode, scope: Scope, group: str, by: Actor) -> bool:
    """What either side leaves unnamed may be anything, but a bound key reaches only what is already in its scope."""
    case_pk, user_pk, _ = place = _place(episode)
    if by.key and (by.key.case_id not in (None, case_pk) or by.key.end_user_id not in (None, user_pk)):
        return False
    return all(None in pair or pair[0] == pair[1] for pair in zip(place, _asked(scope, group), strict=True))


def _open(chain: Recorder, scope: Scope, name: str, by: Actor) -> Episode:
    project, most = scope.project, settings.PENDING_PER_AGENT
    own = project.episodes.filter(state=Episode.State.OPEN, agent=by.agent, member=by.member)
    if own[most - 1 : most].exists():
        raise TryLater(f"This caller already has {most:,} incomplete episodes, which is the limit.", retry_after=60)
    episode = Episode(
        project=project,
        name=name,
        name_hash=project.fingerprint("episode", name),
        agent=by.agent,
        member=by.member,
        case=scope.case,
        created_at=chain.now,
        updated_at=chain.now,
    )
    chain.create("episode.opened", episode)
    return episode


def _not_yet_held(episode: Episode, contents: Mapping[str, str]) -> dict[str, str]:
    """Sending a part again is harmless. Replacing it is refused, so that nothing acknowledged is lost."""
    held = episode.by_part
    for part, content in contents.items():
        if part in held and held[part].content != content:
            raise Conflict(f"this episode already has a different {part}. Use a new episode name.", field="part")
    return {part: content for part, content in contents.items() if part not in held}
