import re

import pytest
from django.contrib import admin
from django.urls import reverse

from memory_gov.access.actors import Actor
from memory_gov.access.models import User
from memory_gov.audit.models import Event

EVENTS = "/admin/audit/event/"


@pytest.fixture
def busy(world):
    proposal = world.rule(world.agent.ask(user_id="ann"), by=world.reviewer)
    world.agent.ask()
    world.agent.post(f"/proposals/{proposal.pk}/result", ok=True)
    world.rule(world.agent.ask(case="order-2"), "reject")
    world.remember("A lesson.")
    world.policy(council_size=3)
    return world


def verbs(world, **query):
    return {event.verb for event in world.browser(world.auditor).get(EVENTS, query).context["cl"].result_list}


def test_events_are_filtered_by_actor_verb_case_and_date(busy):
    assert verbs(busy, actor=busy.reviewer.ref) == {"vote.cast", "proposal.approved"}
    assert verbs(busy, verb="call.claimed") == {"call.claimed"}
    assert verbs(busy, case="order-2") == {
        "case.opened",
        "proposal.created",
        "vote.cast",
        "proposal.rejected",
        "constraint.created",
    }
    today = Event.objects.latest("pk").at.date().isoformat()
    assert "policy.changed" in verbs(busy, **{"from": today, "to": today})
    assert verbs(busy, to="2001-01-01") == verbs(busy, to="last week") == set()


def test_every_link_to_an_object_opens_and_shows_no_secret(busy):
    page = busy.browser(busy.auditor)
    links = set(re.findall(r'href="(/admin/[^"?]+/change/)', page.get(EVENTS).text))
    assert len({link.split("/")[3] for link in links}) >= 10
    for link in links:
        shown = page.get(link)
        assert shown.status_code == 200, link
        assert busy.project.pepper not in shown.text
        assert busy.agent.key.secret_hash not in shown.text


def test_nothing_can_be_added_changed_or_deleted_even_by_a_superuser(busy):
    User.objects.filter(pk=busy.admin.member.pk).update(is_superuser=True, is_staff=True)
    page = busy.browser(busy.admin)
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert page.get(reverse(f"{name}_changelist")).status_code == 200
        assert page.post(reverse(f"{name}_add")).status_code == 403
        if row := model.objects.first():
            assert {
                page.post(reverse(f"{name}_{verb}", args=[row.pk])).status_code for verb in ("change", "delete")
            } == {403}


def test_a_member_of_another_project_sees_none_of_it_even_as_a_superuser(busy, other_world):
    User.objects.filter(pk=other_world.admin.member.pk).update(is_superuser=True, is_staff=True)
    links = set(re.findall(r'href="(/admin/[^"?]+/change/)', busy.browser(busy.auditor).get(EVENTS).text))
    page = other_world.browser(other_world.admin)
    assert {page.get(link).status_code for link in links} == {302}
    assert list(page.get(EVENTS, {"project": "acme"}).context["cl"].result_list) == []


def test_a_superuser_with_no_project_is_refused(db, world):
    superuser = Actor(member=User.objects.create_superuser("root"))
    assert world.browser(superuser).get(EVENTS, follow=True).status_code == 403


def test_a_hidden_column_cannot_be_probed_through_the_address(world):
    assert world.browser(world.auditor).get("/admin/access/user/", {"password__startswith": "md5"}).status_code == 400


def test_the_list_takes_the_same_queries_however_long_it_is(busy, django_assert_max_num_queries):
    page = busy.browser(busy.auditor)
    with django_assert_max_num_queries(12):
        assert len(page.get(EVENTS).context["cl"].result_list) > 20
