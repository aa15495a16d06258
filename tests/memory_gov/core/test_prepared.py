import pytest
from django.db import IntegrityError, connection, transaction
from django.forms import model_to_dict
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memory_gov.access.models import Agent, Key
from memory_gov.core.prepared import insert, prepared, reload, update
from reviews.models import Proposal


@prepared
def ruled(proposal_id, before):
    found = Proposal.objects.filter(pk=proposal_id, created_at__lt=before).exclude(tool__startswith="100%s '?")
    return found.select_related("ruling__member", "correction")


def test_it_gives_what_the_queryset_gives(world, django_assert_num_queries):
    plain = Proposal.objects.get(pk=world.rule(world.agent.ask()).pk)
    (unwatched,) = ruled(plain.pk, timezone.now())
    with django_assert_num_queries(1):
        (watched,) = ruled(plain.pk, timezone.now())
        assert (watched.ruling.member.username, watched.correction) == ("ratifier", None)
    for found in (unwatched, watched):
        assert (found.pk, model_to_dict(found)) == (plain.pk, model_to_dict(plain))
        assert found.ruling.at == plain.ruling.at
    assert ruled(plain.pk, plain.created_at) == []
    assert ruled(None, timezone.now()) == []


def test_an_argument_stays_a_value(world):
    named = prepared(lambda name: Agent.objects.filter(name=name).values_list("name"))
    awkward = "x' OR '1'='1 %s ? 100%"
    world.agent_key(awkward)
    assert named(awkward) == [(awkward,)]
    assert named("%") == []


def test_rows_are_written_as_save_would_write_them(world):
    key = Key(project=world.project, name="k", agent=world.agent.key.agent, secret_hash="h", expires_at=timezone.now())
    insert(key)
    key.name, key.prefix, key.revoked_at = "renamed", "not saved", timezone.now()
    update(key, "name", "revoked_at")
    assert model_to_dict(Key.objects.get(pk=key.pk)) == model_to_dict(key) | {"prefix": ""}
    with pytest.raises(IntegrityError), transaction.atomic():
        insert(Key(project=world.project, agent=key.agent, secret_hash="h"))


def test_reloading_forgets_related_rows_that_may_have_changed(world):
    proposal = world.proposal(world.agent.ask())
    project, _ = proposal.project, proposal.run
    world.rule(proposal.pk)
    world.agent.ask()
    reload(proposal, keep=["project"])
    assert proposal.status == "approved"
    assert proposal.run
    assert proposal.project is project


def test_a_call_that_changes_nothing_takes_a_few_reads(world):
    world.rule(world.agent.ask(case="denied"), "reject")
    for case in ("denied", "waiting"):
        world.agent.ask(case=case)
        with CaptureQueriesContext(connection) as queries:
            world.agent.ask(case=case)
        assert sum(query["sql"].startswith("SELECT") for query in queries) <= 7
