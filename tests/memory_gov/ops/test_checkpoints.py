import json
import re

import pytest
from django.core.management import CommandError
from django.db import connection

from memory_gov.audit import triggers
from memory_gov.audit.models import Chain, Event
from memory_gov.ops import checkpoints
from reviews.services.policy import set_stop
from tests.support.audit import drop_triggers


@pytest.fixture
def signed(world, command, tmp_path):
    """A file of two checkpoints, with a stop and its release between them."""
    path = tmp_path / "checkpoints.jsonl"
    first = command("checkpoint")
    for stopped in (True, False):
        set_stop(world.project, stopped=stopped, by=world.admin)
    path.write_text(first + command("checkpoint"))
    return path


def cut_last_two_events():
    drop_triggers()
    last = Event.objects.order_by("-seq")[2]
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM audit_event WHERE seq > %s", [last.seq])
    Chain.objects.update(seq=last.seq, hash=last.hash)
    connection.check_constraints()
    triggers.install()
    return last.seq


def test_a_chain_that_has_grown_still_holds_its_checkpoints(world, command, signed):
    vouched = len(world.verbs())
    world.agent.ask()
    assert f"Checkpoints vouch for the first {vouched}." in command("verify_audit", "--checkpoint", signed)


def test_only_a_checkpoint_shows_that_the_end_was_cut_off(command, signed):
    left = cut_last_two_events()
    command("verify_audit")
    with pytest.raises(CommandError, match=f"event {left + 1} is missing: .* cut short"):
        command("verify_audit", "--checkpoint", signed)


def test_only_a_checkpoint_shows_that_events_were_written_again(world, command, signed):
    left = cut_last_two_events()
    world.rule(world.agent.ask())
    command("verify_audit")
    with pytest.raises(CommandError, match=f"rewritten between events {left + 1} and {left + 2}"):
        command("verify_audit", "--checkpoint", signed)


def test_a_project_that_is_gone_or_was_made_again_is_missed(world, command, tmp_path, monkeypatch):
    monkeypatch.setattr(world.project, "chain_id", Chain.objects.create(seq=5).pk)
    (tmp_path / "old").write_text(checkpoints.checkpoint_of(world.project).line)
    for only in ([], ["--project", "acme"]):
        with pytest.raises(CommandError, match="acme: event 1 is missing"):
            command("verify_audit", "--checkpoint", tmp_path / "old", *only)


def test_a_project_without_a_checkpoint_is_not_said_to_have_one(signed, other_world, command):
    assert "No checkpoint was given for it" in command("verify_audit", "--checkpoint", signed)
    with pytest.raises(CommandError, match="None of these checkpoints is of the project rival"):
        command("verify_audit", "--checkpoint", signed, "--project", "rival")


def test_a_checkpoint_by_another_key_counts_only_when_that_key_is_named(command, signed, settings):
    old = checkpoints.public_key()
    settings.SECRET_KEY = "after the move"
    with pytest.raises(CommandError, match=f"signed by the key {old}, which is not this server's"):
        command("verify_audit", "--checkpoint", signed)
    assert "vouch" in command("verify_audit", "--checkpoint", signed, "--public-key", old.upper())


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: b"".join(line.encode("utf-8-sig") for line in text.splitlines(keepends=True)),
        lambda text: f"\n\n{text}\n".encode(),
        lambda text: re.sub(r'"seq":(\d+)', r'"note":"filed","seq":\1.0', text.replace("+00:00", "Z")).encode(),
        lambda text: json.dumps([json.loads(line) for line in text.splitlines()], indent=2).encode(),
    ],
)
def test_the_file_is_read_however_it_was_saved(command, signed, saved):
    wanted = command("verify_audit", "--checkpoint", signed)
    signed.write_bytes(saved(signed.read_text()))
    assert command("verify_audit", "--checkpoint", signed) == wanted


@pytest.mark.parametrize(
    ("spoilt", "complaint"),
    [
        (lambda text: text.replace('"seq":', '"seq":1'), "Checkpoint 1 in .* was changed after it was signed"),
        (lambda text: text.replace('"signature":"', '"signature":"x'), "changed after it was signed"),
        (lambda text: text + "{}", r"Checkpoint 3 in .* is not one that .* \(format: Field required"),
        (lambda text: text[:-20], "is not a file of checkpoints: .* line 2"),
        (lambda text: "[" * 100_000, "is not a file of checkpoints"),
        (lambda text: "", "holds no checkpoint"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(command, signed, spoilt, complaint):
    signed.write_text(spoilt(signed.read_text()))
    with pytest.raises(CommandError, match=complaint):
        command("verify_audit", "--checkpoint", signed)


def test_a_missing_or_oversized_file_is_refused(command, signed, monkeypatch):
    with pytest.raises(CommandError, match="cannot be read: No such file"):
        command("verify_audit", "--checkpoint", signed.with_name("other"))
    monkeypatch.setattr(checkpoints, "MOST_BYTES", 100)
    with pytest.raises(CommandError, match="is larger than"):
        command("verify_audit", "--checkpoint", signed)
