"""The record of which memory versions each case was given."""

from collections.abc import Collection

from lessons.recall.models import Served
from memory_gov.access.actors import Actor
from memory_gov.access.scopes import Scope
from memory_gov.audit.chain import audited


def record_served(scope: Scope, version_ids: Collection[int], *, by: Actor) -> None:
    """Only what is new to this case and user is written, so reading the same brief again takes no lock."""
    if not _new(scope, version_ids):
        return
    with audited(scope.project, actor=by) as chain:
        if new := _new(scope, version_ids):
            Served.objects.bulk_create(
                Served(version_id=id_, case=scope.case, end_user=scope.user, at=chain.now) for id_ in new
            )
            reader = scope.case or scope.user or scope.project
            case_id = scope.case.pk if scope.case else None
            chain.record("brief.served", reader, case_id=case_id, count=len(new), versions=new)


def _new(scope: Scope, version_ids: Collection[int]) -> list[int]:
    known = Served.objects.filter(version__in=version_ids, case=scope.case, end_user=scope.user)
    return sorted(set(version_ids) - set(known.values_list("version", flat=True)))
