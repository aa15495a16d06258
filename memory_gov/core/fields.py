from typing import Any

from django.db.models import BigAutoField
from django.db.models.query_utils import DeferredAttribute

from memory_gov.core.statements import current_database, finish_writes


class _AwaitedId(DeferredAttribute):
    """Python consults this only while the instance lacks its id."""

    def __get__(self, instance: Any, cls: Any = None) -> Any:
        if instance is None:
            return self
        finish_writes(current_database())
        return instance.__dict__.setdefault(self.field.attname, None)


class LateIdField(BigAutoField):
    """The usual id, for rows that no other write depends on. `prepared.insert` does not wait for it; reading does."""

    descriptor_class = _AwaitedId

    def __init__(self) -> None:
        super().__init__(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")

    def deconstruct(self) -> Any:
        name, _, args, kwargs = super().deconstruct()
        return name, "django.db.models.BigAutoField", args, kwargs

    def clone(self) -> BigAutoField:
        return BigAutoField(**self.deconstruct()[3])
