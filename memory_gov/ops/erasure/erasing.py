"""The act of erasing."""

from typing import Any
from uuid import UUID

from django.db.models import Model

from lessons.models import Memory
from lessons.recall import indexer
from memory_gov.access.actors import Actor, require_admin
from memory_gov.access.models import Case, EndUser, Project
from memory_gov.access.scopes import find_scope
from memory_gov.access.services.keys import revoke_key
from memory_gov.audit.chain import Recorder, audited
from memory_gov.core.errors import Conflict, NotFound
from memory_gov.ops.erasure import residue
from memory_gov.ops.erasure.effects import Effects, bound_keys, effects_of, open_proposals, unerased_rows
from memory_gov.ops.erasure.extents import Extent, Subject, extent_of
from memory_gov.ops.erasure.inventory import TRACES
from reviews.models import Status
from reviews.services.lifecycle import settle

VERBS = {Case: "case.erased", EndUser: "user.erased", Memory: "memory.erased"}


def find_subject(project: Project, kind: str, name: str, *, by: Actor) -> Subject:
    """A case by its key, a user by their id, or a memory by its id or address."""
    require_admin(by, project)
    found: Subject | None
    if kind == "case":
        found, missing = find_scope(project, by=by, case=name).case, "case with this key"
    elif kind == "user":
        found = find_scope(project, by=by, user_id=name).user
        missing = "user with this id. It was never named, or it has been erased already"
    else:
        found, missing = _find_memory(project, name), "memory with this id"
    if found is None:
        raise NotFound(f"The project {project.slug} has no {missing}. Nothing was erased.")
    return found


def preview(subject: Subject, *, by: Actor) -> Effects:
    require_admin(by, subject.project)
    return effects_of(extent_of(subject))


def erase(subject: Subject, *, by: Actor) -> Effects:
    """Erase the subject's text for good. Call `residue.clear()` once this has committed."""
    with audited(subject.project, actor=by) as chain:
        require_admin(by, subject.project)
        subject.refresh_from_db()
        extent = extent_of(subject)
        effects = effects_of(extent)
        if isinstance(subject, Memory) and not effects.texts:
            raise Conflict("This memory has no wording left that is out of force. Have it changed or removed first.")
        wipe(
            chain,
            extent,
            VERBS[type(subject)],
            subject,
            case_id=subject.pk if isinstance(subject, Case) else None,
            look_at=[memory.pk for memory in effects.still_remembered] or None,
            by=by,
        )
    return effects


def wipe(chain: Recorder, extent: Extent, verb: str, subject: Model, *, by: Actor, **data: Any) -> None:
    """End what is open in the extent and blank its text. The caller holds the lock and has checked permission."""
    for key in bound_keys(extent):
        revoke_key(key, by=by)
    for proposal in open_proposals(extent):
        settle(chain, proposal, Status.WITHDRAWN, cause="erased")
    for case in extent.cases.filter(closed_at=None):
        case.closed_at = chain.now
        case.save(update_fields=["closed_at"])
        chain.record("case.closed", case, case_id=case.pk)
    for remove in TRACES.values():
        remove(extent)
    Memory.objects.filter(current__in=extent.versions, removed_at=None).update(removed_at=chain.now)
    counts = {
        rows.model._meta.label_lower: count
        for rows in unerased_rows(extent)
        if (count := rows.update(erased_at=chain.now, salt="", **dict.fromkeys(rows.model.TEXT, "")))
    }
    indexer.purge_erased(extent.project.pk)
    residue.note()
    chain.record(verb, subject, rows=counts, **data)


def _find_memory(project: Project, name: str) -> Memory | None:
    try:
        return project.memories.filter(pk=UUID(name.strip().rstrip("/").rpartition("/")[2])).first()
    except ValueError:
        return None
