import re
import runpy
import socket
from datetime import timedelta
from email import message_from_bytes, policy
from urllib.parse import urlsplit

import pytest
import time_machine
from aiosmtpd.controller import Controller
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from memory_gov.access.services.members import set_roles
from memory_gov.notify import services
from memory_gov.notify.models import Attempt, Delivery
from memory_gov.settings import mail
from reviews.desk.services.assigning import assign_proposal
from reviews.services.ending import escalate_neglected


class Inbox(list):
    reply = "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.reply.startswith("250"):
            self.append(message_from_bytes(envelope.content, policy=policy.default))
        return self.reply


@pytest.fixture
def inbox(settings):
    """A real SMTP server on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.MAIL_IS_SET_UP, settings.EMAIL_HOST, settings.EMAIL_PORT = True, "127.0.0.1", port
    server = Controller(Inbox(), hostname="127.0.0.1", port=port, server_hostname="mail.test", ready_timeout=30)
    server.start()
    yield server.handler
    server.stop()


def subscribe(world, actor, *topics):
    return services.add_mailbox(
        world.project, target=f"{actor.name}@example.com", topics=list(topics or ["waiting"]), by=actor
    )


def test_opening_every_link_in_a_message_rules_on_nothing(world, inbox, deliver, client):
    subscribe(world, world.reviewer)
    proposal = world.proposal(world.agent.ask())
    deliver()
    [message] = inbox
    assert message["to"] == "reviewer@example.com"
    assert message["subject"] == "[Acme] Waiting for review: refund, from agent (medium risk)"
    links = [urlsplit(each) for each in re.findall(r"http\S+", message.get_content())]
    assert [(each.path, each.query) for each in links] == [
        (proposal.get_absolute_url(), ""),
        (world.url("notifications/"), ""),
    ]
    before = world.verbs()
    for link in links:
        assert client.get(link.path).status_code == 302
        assert world.browser(world.reviewer).get(link.path).status_code == 200
    assert world.verbs() == before
    assert world.proposal(proposal).is_pending


def test_a_burst_is_one_message_and_the_next_waits_a_minute(world, inbox, deliver):
    subscribe(world, world.reviewer)
    for number in range(13):
        world.agent.ask(case=f"case-{number}")
    deliver()
    world.agent.ask()
    deliver()
    [message] = inbox
    assert message["subject"].endswith("and 12 more")
    assert "And 3 more" in message.get_content()
    with time_machine.travel(timezone.now() + timedelta(seconds=61)):
        deliver()
    assert len(inbox) == 2


def test_a_member_is_asked_only_for_rulings_that_are_open_and_theirs_to_make(world, inbox, deliver):
    for actor in (world.auditor, world.reviewer, world.ratifier):
        subscribe(world, actor)
    world.rule(world.agent.ask())
    world.agent.propose()
    deliver()
    assert [(each["to"], each["subject"]) for each in inbox] == [
        ("ratifier@example.com", "[Acme] Waiting for review: New lesson, from agent (medium risk)")
    ]


def test_someone_who_left_the_project_hears_nothing_more(world, inbox, deliver):
    subscribe(world, world.auditor, "settled")
    world.rule(world.agent.ask())
    set_roles(world.project, world.auditor.member, roles=[], by=world.admin)
    deliver()
    assert (inbox, Delivery.objects.get().state) == ([], "skipped")


def test_mail_that_the_server_defers_is_tried_again(world, inbox, deliver):
    subscribe(world, world.reviewer)
    world.agent.ask()
    inbox.reply = "451 Later"
    deliver()
    inbox.reply = "250 OK"
    with time_machine.travel(timezone.now() + timedelta(seconds=6)):
        deliver()
    outcomes = [each.outcome for each in Attempt.objects.all()]
    assert (outcomes, len(inbox)) == (["The mail server answered 451.", "Accepted by the mail server."], 1)


def test_mail_is_not_sent_in_the_clear_when_encryption_was_asked_for(world, inbox, deliver, settings):
    settings.EMAIL_USE_TLS = True
    services.send_test(subscribe(world, world.reviewer), by=world.reviewer)
    deliver()
    assert not inbox
    assert "does not offer the encryption" in Attempt.objects.get().outcome


def test_without_a_mail_server_nothing_is_logged_as_delivered(world, deliver, settings):
    settings.MAIL_IS_SET_UP = False
    services.send_test(subscribe(world, world.reviewer), by=world.reviewer)
    deliver()
    assert "MEMORY_GOV_SMTP_URL" in Attempt.objects.get().outcome


def test_the_mail_server_is_read_from_one_url(monkeypatch):
    monkeypatch.setenv("MEMORY_GOV_SMTP_URL", " SMTPS://me%40example.com:p%2Fw@Mail.example.com/ ")
    monkeypatch.setenv("MEMORY_GOV_MAIL_FROM", "Gov <gov@example.com>")
    read = runpy.run_path(mail.__file__)
    names = ("HOST", "PORT", "HOST_USER", "HOST_PASSWORD", "USE_SSL", "USE_TLS")
    assert [read[f"EMAIL_{name}"] for name in names] == ["mail.example.com", 465, "me@example.com", "p/w", True, False]


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("SMTP_URL", "mail.example.com:25", "SMTP_URL"),
        ("SMTP_URL", "smtp://me:hun/ter2@mail.example.com", "SMTP_URL"),
        ("SMTP_URL", "smtp://mail.example.com", "MAIL_FROM"),
        ("WEBHOOK_NETWORKS", "10.0.0.0/8, intranet", "WEBHOOK_NETWORKS"),
    ],
)
def test_a_bad_setting_is_named_and_its_password_is_not_shown(monkeypatch, name, value, named):
    monkeypatch.delenv("MEMORY_GOV_MAIL_FROM", raising=False)
    monkeypatch.setenv(f"MEMORY_GOV_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=named) as refusal:
        runpy.run_path(mail.__file__)
    assert "hun" not in str(refusal.value)


def test_an_assignment_is_told_to_its_assignee_and_an_escalation_to_all_who_asked(world, inbox, deliver):
    world.policy(escalate_after_hours=1)
    for actor in (world.reviewer, world.admin):
        subscribe(world, actor, "assigned", "escalated")
    assign_proposal(world.proposal(world.agent.ask()), to=world.reviewer.member, by=world.ratifier)
    deliver()
    with time_machine.travel(timezone.now() + timedelta(hours=2)):
        escalate_neglected()
        deliver()
    assert sorted((each["to"], each["subject"].partition(":")[0]) for each in inbox) == [
        ("admin@example.com", "[Acme] Waiting too long"),
        ("reviewer@example.com", "[Acme] Assigned to reviewer"),
        ("reviewer@example.com", "[Acme] Waiting too long"),
    ]
