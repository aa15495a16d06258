"""Walking the rows of any installed model."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from django.apps import apps
from django.db.models import Model, QuerySet

from memory_gov.access.models import Project
from memory_gov.audit.models import Sealed

BATCH = 500

T = TypeVar("T")


def sealed_models() -> list[type[Sealed]]:
    return [model for model in apps.get_models() if issubclass(model, Sealed)]


def rows_of(model: type[Model], project: Project) -> QuerySet[Any]:
    return model._base_manager.filter(**{_path_to_project(model): project.pk}).order_by()


def batches(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def _path_to_project(model: type[Model]) -> str:
    """The shortest way there along foreign keys that are never null."""
    paths: list[tuple[tuple[str, ...], Any]] = [((), model)]
    for path, reached in paths:
        if reached is Project:
            return "__".join(path) or "pk"
        paths += [
            ((*path, field.name), field.related_model)
            for field in reached._meta.fields
            if field.is_relation and not field.null and field.related_model is not reached
        ]
    raise LookupError(f"{model._meta.label} has no foreign key that leads to a project.")
