from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from lessons.recall.models import Entry
from memory_gov.core.errors import Forbidden, Invalid
from memory_gov.ops.erasure.retention import Retention, apply_retention, retention_of, set_retention
from reviews.services.cases import close_case
from tests.support.audit import assert_verifies
from tests.support.recall import note
from tests.support.tables import holding
from tests.support.world import ok


def after(days):
    with time_machine.travel(timezone.now() + timedelta(days=days)):
        apply_retention()


def close(world, *keys):
    for key in keys:
        close_case(world.project.cases.get(key=key), by=world.reviewer)


def test_nothing_is_erased_unless_an_admin_asks(world):
    note(world, "zanzibar", case="done")
    close(world, "done")
    after(9_999)
    assert holding("zanzibar")
    with pytest.raises(Forbidden):
        set_retention(world.project, Retention(1, 1), by=world.ratifier)
    with pytest.raises(Invalid, match="case_days"):
        set_retention(world.project, Retention(1, 0), by=world.admin)
    assert retention_of(world.project) == Retention()


def test_a_note_is_erased_so_many_days_after_it_expires(world, other_world, settings):
    settings.NOTE_DAYS = 10
    note(world, "zanzibar")
    note(other_world, "timbuktu")
    world.remember("Wants letters.", scope="user", user_id="lee")
    set_retention(world.project, Retention(note_days=5), by=world.admin)
    after(15)
    assert holding("zanzibar")
    after(16)
    assert not holding("zanzibar")
    assert holding("timbuktu")
    assert holding("wants letters")
    after(17)
    assert world.verbs().count("notes.erased") == 1
    assert_verifies()


def test_a_case_is_erased_so_many_days_after_it_closes(world):
    note(world, "zanzibar", case="done")
    note(world, "timbuktu", case="open")
    close(world, "done")
    set_retention(world.project, Retention(case_days=30), by=world.admin)
    after(30)
    assert holding("zanzibar")
    after(31)
    assert not holding("zanzibar")
    assert [entry.version.content for entry in Entry.objects.all()] == ["timbuktu"]
    assert world.agent.ask(case="done")["verdict"] == "deny"
    assert_verifies()


def test_a_case_waits_while_erasing_it_would_end_a_proposal_or_widen_a_block(world):
    lesson = world.agent.propose(case="teaching")
    world.rule(world.agent.ask(case="blocking"), "reject", blocks="call", reach="project")
    world.rule(world.agent.ask(case="plain", tool="cut"), "reject")
    close(world, "teaching", "blocking", "plain")
    set_retention(world.project, Retention(case_days=1), by=world.admin)
    after(2)
    assert set(world.project.cases.values_list("key", flat=True)) == {"teaching", "blocking", ""}
    ok(world.agent.post(f"/proposals/{lesson['id']}/withdraw"))
    after(2)
    assert set(world.project.cases.values_list("key", flat=True)) == {"blocking", ""}
    assert_verifies()


def test_retention_can_be_turned_off_again_and_each_change_is_audited(world):
    for retention in (Retention(3, 4), Retention(3, 4), Retention()):
        set_retention(world.project, retention, by=world.admin)
        assert retention_of(world.project) == retention
    assert world.verbs().count("retention.changed") == 2
