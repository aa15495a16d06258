"""A language model writes the draft, on the task queue."""

import subprocess
import time
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import OrmQ, Schedule
from django_q.scheduler import scheduler

from memory_gov.access.services.keys import revoke_key
from reviews.learning.models import Episode
from reviews.learning.services.drafting import compose_overdue_drafts
from reviews.learning.tasks import draft_lesson
from tests.reviews.learning.chat_server import HANG, KEY, chat_server, completion, error
from tests.reviews.learning.episodes import COMPOSED, complete
from tests.support.server import Server, environment_for_test_database

LESSON = "When reviewing a contract, check for a liability cap."


@pytest.fixture
def model(settings, monkeypatch):
    # The scheduler would close the connection that holds the test's transaction.
    monkeypatch.setattr("django_q.scheduler.close_old_django_connections", lambda: None)
    with chat_server() as server:
        settings.WRITER_URL, settings.WRITER_MODEL, settings.WRITER_KEY = server.url, "tiny", KEY
        yield server


def work_off_queue(*, after=0):
    with time_machine.travel(timezone.now() + timedelta(seconds=after)):
        scheduler()
        for queued in OrmQ.objects.all():
            import_string(queued.task["func"])(*queued.task["args"])
            queued.delete()


def test_the_model_is_asked_outside_the_request_and_is_named_on_the_proposal(world, model):
    model.replies.append(completion(LESSON))
    answer = complete(world.agent)
    assert (answer["state"], answer["proposal_id"], model.requests) == ("writing", None, [])
    assert OrmQ.objects.get().task["args"] == (str(Episode.objects.get().pk),)

    work_off_queue()
    draft_lesson(str(Episode.objects.get().pk))  # Delivered twice.
    proposal = world.project.proposals.get()
    assert (proposal.content, proposal.origin, proposal.proposer) == (LESSON, "an episode (model draft)", "agent")
    assert "language model tiny" in proposal.reason
    assert complete(world.agent)["proposal_id"] == str(proposal.pk)
    assert len(model.requests) == 1


def test_a_429_is_tried_again_no_sooner_than_it_asks(world, model):
    model.replies += [error(429, {"Retry-After": "120"}), completion(LESSON)]
    complete(world.agent)
    work_off_queue()
    work_off_queue(after=100)
    assert len(model.requests) == 1
    work_off_queue(after=130)
    assert world.project.proposals.get().content == LESSON


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([error(500), completion("Sure!"), (200, {}, "{")], "the reply was not a chat completion"),
        ([completion(None, refusal="No.")], "the model refused"),
        ([error(404)], "the endpoint answered 404"),
    ],
)
def test_a_model_that_fails_gives_way_to_the_composed_draft(world, model, replies, cause):
    model.replies += replies
    complete(world.agent)
    for after in (0, 100, 200):
        work_off_queue(after=after)
    proposal = world.project.proposals.get()
    assert (proposal.content, proposal.origin) == (COMPOSED, "an episode (composed draft)")
    assert f"A model was asked first, but {cause}." in proposal.reason
    assert len(model.requests) == len(replies)
    assert not Schedule.objects.exists()


def test_an_episode_whose_task_was_lost_is_composed_after_an_hour(world, model):
    complete(world.agent)
    OrmQ.objects.all().delete()
    compose_overdue_drafts()
    assert not world.project.proposals.exists()
    with time_machine.travel(timezone.now() + timedelta(minutes=61)):
        compose_overdue_drafts()
    assert world.project.proposals.get().content == COMPOSED


def test_a_key_revoked_in_the_meantime_proposes_nothing(world, model):
    model.replies.append(completion(LESSON))
    complete(world.agent)
    revoke_key(world.agent.key, by=world.admin)
    work_off_queue()
    assert not world.project.proposals.exists()
    assert "has been revoked" in world.browser(world.auditor).get(Episode.objects.get().get_absolute_url()).text


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_running(group):
    """Whether a process of the group is alive. An orphan that has exited stays listed until it is reaped."""
    listed = subprocess.run(["ps", "-A", "-o", "pgid=,stat="], capture_output=True, text=True, check=True).stdout
    return any(int(pgid) == group and not state.startswith("Z") for pgid, state in map(str.split, listed.splitlines()))


@pytest.mark.server
def test_serve_runs_the_queue_and_a_task_survives_being_killed(transactional_db, world, model):
    model.replies += [HANG, completion(LESSON)]
    writer = {"MEMORY_GOV_WRITER_URL": model.url, "MEMORY_GOV_WRITER_MODEL": "tiny", "MEMORY_GOV_WRITER_KEY": KEY}
    with Server(env=environment_for_test_database() | writer) as server:
        complete(world.agent)
        wait_for(lambda: len(model.replies) == 1)
        server.kill()
        OrmQ.objects.update(lock=timezone.now())  # Skip the minutes for which a claimed task is left alone.
        server.start()
        wait_for(world.project.proposals.exists)
        assert world.project.proposals.get().content == LESSON

        server.process.kill()  # Only `serve` itself: the queue must notice and leave.
        wait_for(lambda: not is_running(server.process.pid))
