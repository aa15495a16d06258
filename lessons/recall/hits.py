"""From ranked ids to what a reader is given. The index only proposes: memory itself has the last word."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from lessons.recall.indexer import kind_of
from memory_gov.core import jsontext
from memory_gov.core.prepared import select


@dataclass(slots=True)
class Hit:
    """One version of one memory."""

    id: UUID
    version_id: int
    version: int
    content: str
    scope: str
    kind: str
    trust: str
    group: str
    topic: str
    source: str
    properties: dict[str, Any]
    case_id: int | None
    end_user_id: int | None
    proposal_id: UUID | None
    role: str
    via_key: bool
    created_at: datetime
    updated_at: datetime
    expires_at: datetime | None
    score: float


_QUERY = """\
SELECT v.id, m.id, v.number, v.content, m.scope, m.kind, v.trust, v."group", v.topic, v.source, v.properties_json,
    m.case_id, m.end_user_id, v.proposal_id, v.role, v.via_key_id, m.created_at, v.created_at, m.expires_at
FROM lessons_memoryversion v JOIN lessons_memory m ON m.id = v.memory_id
WHERE v.erased_at IS NULL AND v.id IN ({})
"""


def load(ranked: list[tuple[int, float]], *, current_at: datetime | None) -> list[Hit]:
    """Unless `current_at` is None, leave out what has been changed or has expired since the index was read."""
    if not ranked:
        return []
    query = _QUERY.format(", ".join(["%s"] * len(ranked))) + ("AND m.current_id + 0 = v.id" if current_at else "")
    rows = {row[0]: row for row in select(query, [id_ for id_, _ in ranked])}
    hits = [_hit(rows[id_], score) for id_, score in ranked if id_ in rows]
    return [hit for hit in hits if not (current_at and hit.expires_at and hit.expires_at <= current_at)]


def _hit(row: tuple, score: float) -> Hit:
    version_id, id_, number, content, scope, kind, trust, group, topic, source, properties, *rest = row
    case_id, end_user_id, proposal_id, role, via_key_id, created_at, updated_at, expires_at = rest
    return Hit(
        id=_uuid(id_),
        version_id=version_id,
        version=number,
        content=content,
        scope=scope,
        kind=kind_of(scope, kind, trust),
        trust=trust,
        group=group,
        topic=topic,
        source=source,
        properties=jsontext.loaded(properties) or {},
        case_id=case_id,
        end_user_id=end_user_id,
        proposal_id=proposal_id and _uuid(proposal_id),
        role=role,
        via_key=via_key_id is not None,
        created_at=_aware(created_at),
        updated_at=_aware(updated_at),
        expires_at=expires_at and _aware(expires_at),
        score=score,
    )


def _uuid(value: UUID | str) -> UUID:
    return UUID(value) if isinstance(value, str) else value


def _aware(moment: datetime) -> datetime:
    """SQLite keeps times in UTC without saying so."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
