import json
import ssl
import time
from contextlib import suppress
from datetime import timedelta

import pytest
import time_machine
import trustme
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from lessons.services import Words, add_note, set_review_date
from memory_gov.notify import reminders, services, topics, webhooks
from memory_gov.notify.models import Attempt
from reviews.services.ending import escalate_neglected
from reviews.services.policy import set_stop
from tests.support.world import ok


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


def types(receiver):
    return [json.loads(each.body)["type"] for each in receiver.got]


def test_the_reference_library_accepts_the_signature(world, add_hook, receiver, deliver):
    channel = add_hook()
    answer = world.agent.ask(tool="rembourser_é")
    deliver()
    [request] = receiver.got
    payload = Webhook(channel.secret).verify(request.body, request.headers)
    assert payload["type"] == "proposal.created"
    assert (payload["data"]["proposal_id"], payload["data"]["tool"]) == (answer["proposal_id"], "rembourser_é")
    assert request.path == "/hook?token=hush"
    with pytest.raises(WebhookVerificationError):
        Webhook(channel.secret).verify(request.body + b" ", request.headers)


def test_a_replaced_secret_works_for_one_more_day(world, add_hook, receiver, deliver):
    channel = add_hook()
    old = channel.secret
    services.replace_secret(channel, by=world.admin)
    for hours, old_works in ((23, True), (25, False)):
        with later(hours=hours):
            services.send_test(channel, by=world.admin)
            deliver()
            request = receiver.got.pop()
            Webhook(channel.secret).verify(request.body, request.headers)
            if old_works:
                Webhook(old).verify(request.body, request.headers)
            else:
                with pytest.raises(WebhookVerificationError):
                    Webhook(old).verify(request.body, request.headers)


@pytest.mark.parametrize("kind", ["webhook", "slack"])
def test_every_topic_is_told_without_a_case_a_user_or_an_argument(world, add_hook, receiver, deliver, kind):
    add_hook(*topics.TOPICS, kind=kind)
    call = {"case": "private-case", "user_id": "private-user", "args": {"card": "private-card"}}
    world.rule(world.agent.ask(**call), "reject", "private-reason")
    world.agent.ask(**call, call_id="again")
    failing = world.rule(world.agent.ask(**call, tool="charge"))
    world.agent.ask(**call, tool="charge")
    ok(world.agent.post(f"/proposals/{failing.pk}/result", ok=False, result="private-result"))
    world.remember("private-fact", scope="user", user_id="private-user")
    add_note(world.project, Words("private-note"), case="private-case", by=world.agent.actor)
    world.remember("Ask first.")
    set_stop(world.project, stopped=True, by=world.admin)
    deliver()
    assert not any(b"private" in each.body for each in receiver.got)
    if kind == "slack":
        assert json.loads(receiver.got[0].body)["text"].splitlines()[1].endswith("|admin stopped every agent>")
    else:
        assert [each for each in types(receiver) if each != "proposal.created"] == [
            *("proposal.rejected", "call.denied", "proposal.approved", "call.failed", "proposal.approved"),
            *("proposal.approved", "memory.added", "stop.engaged"),
        ]


def test_an_escalation_and_a_lesson_due_for_review_are_told_once(world, add_hook, receiver, deliver):
    world.policy(escalate_after_hours=1, review_lessons_after_days=2)
    lesson = world.remember("Ask first.")
    world.agent.ask()
    add_hook("escalated", "review_due")
    reminders.note_lessons_due()
    assert reminders.DUE not in world.verbs()
    with later(days=2):
        for _ in range(2):
            escalate_neglected()
            reminders.note_lessons_due()
            deliver()
        assert types(receiver) == ["proposal.escalated", "memory.review_due"]
        set_review_date(lesson, timezone.localdate() + timedelta(days=1), by=world.ratifier)
    with later(days=3):
        reminders.note_lessons_due()
        deliver()
    assert types(receiver)[2:] == ["memory.review_due"]


def test_an_agents_words_cannot_mention_or_link_in_slack(world, add_hook, receiver, deliver):
    add_hook(kind="slack")
    proposal = world.proposal(world.agent.ask(tool="<!channel> @all [x](y) a|b &"))
    deliver()
    link = f"http://127.0.0.1:8000{proposal.get_absolute_url()}"
    assert json.loads(receiver.got[0].body)["text"] == (
        f"Acme\n<{link}|Waiting for review: &lt;!channel&gt; ＠all (x)(y) a¦b &amp;, from agent (medium risk)>"
    )


def test_tls_is_checked_against_the_name_and_not_the_address(
    world, add_hook, receiver, deliver, dns, monkeypatch, tmp_path
):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("receiver.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    accept = receiver.socket.accept
    receiver.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), ("127.0.0.1", 0))
    dns["other.test"] = ["127.0.0.1"]
    right, wrong = (add_hook(target=f"https://{name}.test:{receiver.server_port}/") for name in ("receiver", "other"))
    world.agent.ask()
    deliver()
    assert right.deliveries.get().state == "delivered"
    assert "certificate was refused" in wrong.deliveries.get().attempts.get().outcome


def test_a_receiver_that_drips_its_answer_is_cut_off(world, add_hook, receiver, deliver, monkeypatch):
    def drip(handler):
        with suppress(OSError):
            handler.wfile.write(b"HTTP/1.1 200 OK\r\n")
            for _ in range(200):
                handler.wfile.write(b"a: b\r\n")
                time.sleep(0.05)

    monkeypatch.setattr(webhooks, "TOTAL_SECONDS", 0.5)
    receiver.meanwhile = drip
    add_hook()
    world.agent.ask()
    deliver()
    assert Attempt.objects.get().outcome == "No answer within 0.5 seconds."
