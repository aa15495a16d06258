"""What the database itself refuses, whatever the code above it does."""

from contextlib import contextmanager

import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection, models, transaction
from django.utils import timezone

from lessons.models import Memory, MemoryVersion
from memory_gov.audit import triggers
from memory_gov.audit.models import Event
from reviews.models import Constraint, Execution, Proposal, Vote


@contextmanager
def refused(message):
    with pytest.raises(IntegrityError, match=message), transaction.atomic():
        yield


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


def test_events_cannot_be_updated_or_deleted(world):
    with refused("cannot be changed"):
        Event.objects.update(actor_name="someone else")
    with refused("cannot be deleted"):
        sql("DELETE FROM audit_event")


def test_events_cannot_be_replaced_or_truncated(transactional_db, world):
    replace = "INSERT OR REPLACE INTO audit_event SELECT * FROM audit_event"
    with refused("cannot be"):
        sql(replace if connection.vendor == "sqlite" else "TRUNCATE audit_event CASCADE")


def test_a_proposal_cannot_be_edited(world):
    world.agent.ask()
    with refused("immutable"):
        Proposal.objects.update(tool="other")
    with refused("erased but not changed"):
        Proposal.objects.update(args_json="{}", erased_at=timezone.now())
    with refused("never lowered"):
        Proposal.objects.update(risk="low")


def test_a_proposal_is_not_approved_without_a_ruling_and_leaves_pending_once(world):
    asked = world.agent.ask()
    with refused("no_ruling_no_approval"):
        Proposal.objects.update(status="approved")
    world.rule(asked, "reject")
    for status in ("pending", "approved"):
        with refused("leaves pending once"):
            Proposal.objects.update(status=status)


def test_only_an_approval_can_be_claimed_and_only_once(world):
    proposal = world.proposal(world.agent.ask())
    with refused("only an approved call"):
        Execution.objects.create(proposal=proposal, claimed_at=timezone.now())
    world.rule(proposal)
    world.agent.ask()
    with refused("replaced|unique"):
        Execution.objects.create(proposal=proposal, claimed_at=timezone.now())


@pytest.mark.parametrize("model", [Vote, Constraint, MemoryVersion, Proposal])
def test_history_cannot_be_deleted(world, model):
    world.rule(world.agent.ask(), "reject")
    world.remember("A lesson.")
    with refused("cannot be deleted"):
        sql(f"DELETE FROM {model._meta.db_table}")


def test_an_agent_cannot_be_the_author_of_trusted_or_project_memory(world):
    lesson = world.remember("A lesson.")
    version = {
        "memory": lesson,
        "project": world.project,
        "number": 2,
        "seq": 1,
        "created_at": timezone.now(),
        "agent": world.agent.key.agent,
    }
    with refused("only_a_member_writes_trusted_memory"):
        MemoryVersion.objects.create(**version, trust="ratified")
    with refused("must be ratified"):
        MemoryVersion.objects.create(**version, trust="unreviewed")
    with refused("memory_fits_its_scope"):
        Memory.objects.create(project=world.project, scope="project", kind="note")


def test_guards_come_back_after_a_migration_rebuilds_their_table(transactional_db, world):
    field = models.IntegerField(default=0)
    field.set_attributes_from_name("added_later")
    triggers.before_migrating(plan=["a migration"])
    with connection.schema_editor() as editor:
        editor.add_field(Event, field)
    with connection.schema_editor() as editor:
        editor.remove_field(Event, field)
    assert [warning.id for warning in triggers.check_installed(databases=["default"])] == ["audit.W001"]
    call_command("migrate", verbosity=0)
    assert triggers.missing() == []
    with refused("cannot be deleted"):
        sql("DELETE FROM audit_event")


def test_the_models_need_no_new_migration(db):
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)
