import io

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from memory_gov.access.api.auth import find_key
from memory_gov.access.models import User
from memory_gov.core.errors import Unauthenticated
from tests.memory_gov.accounts.people import PASSWORD, is_signed_in, link_in, sign_in


def last_line(*arguments):
    out = io.StringIO()
    call_command(*arguments, stdout=out)
    return out.getvalue().splitlines()[-1]


@pytest.mark.parametrize("line", [PASSWORD, f"{PASSWORD}\n", f"\ufeff{PASSWORD}\r\nmore\r\n"])
def test_add_member_reads_a_password_however_it_was_saved(db, monkeypatch, line):
    monkeypatch.setattr("sys.stdin", io.StringIO(line))
    said = last_line("add_member", "dana", "--role", "Reviewer", "--role", "admin", "--password-stdin")
    assert said == "dana is now reviewer, admin in the project default."
    assert is_signed_in(sign_in())


def test_add_member_with_a_weak_password_changes_nothing(db, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("short\n"))
    with pytest.raises(CommandError, match="too short"):
        last_line("add_member", "dana", "--role", "reviewer", "--password-stdin")
    assert not User.objects.exists()


def test_add_member_without_a_password_prints_an_invitation(db):
    assert "Welcome, dana" in Client().get(link_in(last_line("add_member", "dana", "--role", "reviewer"))).text


def test_add_member_lists_the_roles_there_are(db):
    with pytest.raises(CommandError, match="auditor, reviewer, ratifier, admin"):
        last_line("add_member", "dana", "--role", "reviwer")


def test_create_key_prints_the_key_last(world):
    agent = find_key(last_line("create_key", "bot", "--case", "c1", "--days", "7"))
    assert (agent.project.slug, agent.agent.name, agent.case.key) == ("default", "bot", "c1")
    assert agent.expires_at
    delegate = find_key(last_line("create_key", "app", "--delegate", "Ratifier", "--ratify", "--project", "acme"))
    assert (delegate.member, delegate.may_ratify) == (world.ratifier.member, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--ratify"], "needs --delegate"),
        (["--delegate", "reviewer", "--ratify"], "no role that may ratify"),
        (["--delegate", "nobody"], "not a member"),
        (["--delegate", "reviewer", "--case", "c1"], "Only an agent key"),
        (["--days", "0"], "from 1 to 3650"),
        (["--user-id", ""], "user_id"),
    ],
)
def test_create_key_refuses_what_it_cannot_mean(world, flags, message):
    with pytest.raises(CommandError, match=message):
        last_line("create_key", "app", "--project", "acme", *flags)


def test_keys_are_rotated_and_revoked_by_prefix(world):
    new = last_line("rotate_key", f"{world.agent.key.prefix}…", "--hours", "0")
    assert find_key(new).agent == world.agent.key.agent
    last_line("revoke_key", new)
    for secret in (world.agent.secret, new):
        with pytest.raises(Unauthenticated, match="revoked"):
            find_key(secret)
    with pytest.raises(CommandError, match="No working key"):
        last_line("revoke_key", "mga_")
