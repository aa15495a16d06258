"""The two writes that every change makes, by hand, because every request that writes pays for them.

Verification hashes the stored row with `Event.computed_hash`, so the text put together here must stay equal to its.
"""

import hashlib
from datetime import datetime
from functools import partial
from json.encoder import encode_basestring as quoted

from memory_gov.audit.models import Chain, Event
from memory_gov.core.backends.direct import Insertion
from memory_gov.core.rows import adapted, restored
from memory_gov.core.statements import current_database, write, write_row
from memory_gov.core.times import utc_text

_COLUMNS = (*Event.HASHED, "hash")
_INSERT = Insertion(
    f"INSERT INTO audit_event ({', '.join(_COLUMNS)})", f"({', '.join(['%s'] * len(_COLUMNS))})", " RETURNING id"
)


def append_event(
    head: Chain,
    at: datetime,
    verb: str,
    actor: tuple[str, str, int | None],
    subject: tuple[str, str, int | None],
    data: str,
) -> Event:
    """`actor` is a reference, a name and a delegate key's id; `subject` a model's label, an id and a case's id."""
    (ref, name, via_key_id), (object_type, object_id, case_id) = actor, subject
    chain_id, seq, previous = head.id, head.seq + 1, head.hash
    hashed = (
        (f'"actor":{quoted(ref)},' if ref else "")
        + (f'"actor_name":{quoted(name)},' if name else "")
        + f'"at":"{utc_text(at)}",'
        + ("" if case_id is None else f'"case_id":{case_id:d},')
        + f'"chain_id":"{chain_id}","data":{quoted(data)},'
        + (f'"object_id":{quoted(object_id)},' if object_id else "")
        + f'"object_type":"{object_type}","previous_hash":"{previous}","seq":{seq},"verb":{quoted(verb)}'
        + ("" if via_key_id is None else f',"via_key_id":{via_key_id:d}')
    )
    digest = hashlib.sha256(f"{{{hashed}}}".encode()).hexdigest()
    values = [chain_id, seq, at, verb, *actor, *subject, data, previous, digest]
    event, database = restored(Event, _COLUMNS, values), current_database()
    values[0], values[2] = chain_id.hex, adapted(at, database)
    write_row(database, _INSERT, values, partial(event.__dict__.__setitem__, "id"))
    head.seq, head.hash = seq, digest
    return event


def store_head(head: Chain) -> None:
    write(
        current_database(),
        "UPDATE audit_chain SET seq = %s, hash = %s WHERE id = %s",
        [head.seq, head.hash, head.id.hex],
    )
