"""Comparing every row with its events, a batch at a time."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model

from lessons.models import MemoryVersion
from memory_gov.access.models import Project
from memory_gov.audit.hashing import plain
from memory_gov.audit.models import Event, Sealed
from memory_gov.ops.tables import BATCH, batches, rows_of, sealed_models
from memory_gov.ops.verbs import ERASURES
from memory_gov.ops.verify.faults import Fault
from memory_gov.ops.verify.replays import REPLAYS, Replay, State

History = list[tuple[Any, State]]  # Each event with its data, in order.


def checked_models() -> list[type[Model]]:
    return list(dict.fromkeys([*REPLAYS, *sealed_models()]))


def vanished_rows(project: Project, events: Sequence[Event]) -> Iterator[Fault]:
    """None of these rows is ever deleted, so whatever an event made must still be there."""
    for model in checked_models():
        label, verb = model._meta.label_lower, REPLAYS.get(model, Replay()).made_by
        made = {
            event.object_id: event
            for event in events
            if event.object_type == label and (event.verb == verb if verb else "seal" in event.details)
        }
        # Filtering by project as well would tempt the planner into reading all of the project's rows each time.
        kept = model._base_manager.filter(pk__in=made).values_list("pk", flat=True) if made else []
        for pk in made.keys() - set(map(str, kept)):
            yield Fault.at(made[pk], f"made {model._meta.verbose_name} {pk}, which is no longer in the database")


def changed_rows(project: Project, model: type[Model], progress: Callable[[int], object]) -> Iterator[Fault]:
    replay = REPLAYS.get(model, Replay())
    erased: Counter[Any] = Counter()
    try:
        for rows in batches(rows_of(model, project).annotate(**replay.selected).iterator(BATCH)):
            histories = _histories(project, rows)
            for row in rows:
                yield from _compare(project, row, replay, histories[_subject(row)])
                if getattr(row, "erased_at", None):
                    erased[row.erased_at] += 1
            progress(len(rows))
    except (ValueError, TypeError, ValidationError) as error:
        yield Fault(f"a row of {model._meta.db_table} holds a value that cannot be read ({error})")
    else:
        if issubclass(model, Sealed):
            yield from _compare_erasures(project, model, erased)


def _subject(row: Any) -> tuple[str, str]:
    """The object that a row's events name. A version's events name its memory."""
    return (
        ("lessons.memory", str(row.memory_id)) if type(row) is MemoryVersion else (row._meta.label_lower, str(row.pk))
    )


def _histories(project: Project, rows: list[Any]) -> dict[tuple[str, str], History]:
    subjects = {_subject(row) for row in rows}
    events = (
        Event.objects.filter(chain=project.chain_id, object_id__in=[pk for _, pk in subjects])
        .filter(object_type=_subject(rows[0])[0])
        .exclude(verb="call.denied")  # These change nothing, and one constraint can have any number.
        .values_list("seq", "verb", "at", "object_type", "object_id", "case_id", "data", named=True)
    )
    histories = defaultdict(list)
    for event in sorted(events):
        histories[event.object_type, event.object_id].append((event, json.loads(event.data)))
    return histories


def _compare(project: Project, row: Any, replay: Replay, history: History) -> Iterator[Fault]:
    what = f"{row._meta.verbose_name} {row.pk}"
    making = next((each for each in history if _made(row, replay, *each)), None)
    if making is None:
        yield Fault.unrecorded(what)
        return
    if isinstance(row, Sealed) and (broken := _broken_seal(row, making[1]["seal"])):
        yield Fault.at(making[0], f"sealed {what}, whose {broken} changed since")
    wanted = {name: (value, event) for event, data in history for name, value in replay.changes(event, data).items()}
    wanted |= {name: (value, making[0]) for name, value in replay.implied(row, project).items()}
    for name, (value, event) in wanted.items():
        found = replay.computed[name](row) if name in replay.computed else getattr(row, name)
        if found != value and plain(found) != plain(value):
            yield Fault.differs(event, what, name, value, found)


def _made(row: Any, replay: Replay, event: Any, data: State) -> bool:
    if replay.made_by:
        return bool(event.verb == replay.made_by)
    return "seal" in data and (type(row) is not MemoryVersion or data.get("version") == row.number)


def _broken_seal(row: Sealed, recorded: dict[str, str]) -> str:
    seal = row.seal()
    if seal["facts"] != recorded["facts"]:
        return "facts have"
    blank = not any(getattr(row, name) for name in ("salt", *row.TEXT))
    return "" if (blank if row.erased_at else seal["text"] == recorded["text"]) else "text has"


def _compare_erasures(project: Project, model: type[Sealed], erased: Counter[Any]) -> Iterator[Fault]:
    """The triggers let anyone blank text, so each blank row must be one that an erasure counted."""
    plural = model._meta.verbose_name_plural
    erasures = Event.objects.filter(chain=project.chain_id, verb__in=ERASURES).order_by("at", "seq")
    for at, same_moment in groupby(erasures.iterator(BATCH), lambda event: event.at):
        events = list(same_moment)
        counted = sum(event.details["rows"].get(model._meta.label_lower, 0) for event in events)
        if counted != (found := erased.pop(at, 0)):
            yield Fault.at(events[0], f"erased {counted} {plural}, but {found} are marked as erased by it")
    for at, count in erased.items():
        kind = model._meta.verbose_name if count == 1 else plural
        yield Fault(f"the text of {count} {kind} was blanked at {plain(at)}, and no event erased it")
