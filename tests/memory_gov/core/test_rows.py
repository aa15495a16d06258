import uuid
from datetime import UTC, datetime, timedelta, timezone

import pytest
from django.db import connection
from django.utils.translation import gettext_lazy

from memory_gov.access.models import Case
from memory_gov.core.prepared import insert, prepared
from memory_gov.core.rows import adapted, build
from reviews.models import Op, Proposal

NOON = datetime(2026, 1, 31, 12, tzinfo=UTC)
TIMES = [NOON, NOON.replace(microsecond=120), NOON.astimezone(timezone(timedelta(hours=-9, minutes=-30)))]


def columns(row):
    return {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}


def test_building_gives_what_the_constructor_gives(world):
    given = {"id": uuid.uuid4(), "salt": "s", "project": world.project, "agent": None, "op": Op.ACTION, "seq": 3}
    built = build(Proposal, **given)
    assert columns(built) == columns(Proposal(**given))
    assert built.project is world.project
    assert built._state.adding


def test_rows_do_not_share_a_default_that_is_made_afresh():
    one, other = build(Proposal), build(Proposal)
    assert one.id != other.id
    assert one.salt != other.salt
    assert one.roles_needed is not other.roles_needed


def test_an_unknown_field_is_refused():
    with pytest.raises(TypeError, match="'colour'"):
        build(Proposal, colour="red")


@pytest.mark.parametrize("moment", TIMES)
def test_a_time_is_stored_as_the_orm_stores_it(world, moment):
    insert(build(Case, project=world.project, key=gettext_lazy("lazy"), key_hash="a", created_at=moment))
    insert(build(Case, project=world.project, key="plain", key_hash="b", created_at=moment))
    made_at = prepared(lambda at: Case.objects.filter(created_at=at).values_list("key", "created_at").order_by("key"))
    assert made_at(at=moment) == [("lazy", moment), ("plain", moment)]
    assert Case.objects.filter(created_at=moment).count() == 2
    if connection.vendor == "sqlite":
        assert adapted(moment, connection) == connection.ops.adapt_datetimefield_value(moment)
