import io

import pytest
from django.core.management import call_command

from tests.memory_gov.accounts.people import (
    NEW_PASSWORD,
    choose_password,
    confirm,
    is_signed_in,
    link_in,
    sign_in,
    totp,
    turn_on_second_factor,
)


def sign_in_with(code):
    client = sign_in()
    assert not is_signed_in(client)
    client.post("/accounts/2fa/authenticate/", {"code": code})
    return is_signed_in(client)


def test_with_a_second_factor_a_password_is_not_enough_and_a_code_works_once(world, dana):
    secret, _ = turn_on_second_factor(sign_in())
    assert world.verbs()[-1] == "member.second_factor_added"
    code = totp(secret, 1)
    assert not sign_in_with(totp(secret, 10))
    assert sign_in_with(code)
    assert not sign_in_with(code)


def test_a_recovery_code_works_once(dana):
    _, codes = turn_on_second_factor(sign_in())
    assert sign_in_with(codes[0])
    assert not sign_in_with(codes[0])


def test_guessing_codes_locks_the_account(dana):
    secret, _ = turn_on_second_factor(sign_in())
    for steps in range(10, 15):
        sign_in_with(totp(secret, steps))
    assert not sign_in_with(totp(secret, 1))


def test_turning_it_off_asks_for_the_password_and_is_audited(world, dana):
    client = sign_in()
    turn_on_second_factor(client)
    client.post("/accounts/2fa/codes/new/")
    left_open = world.browser(world.member("dana", "reviewer"))
    assert "reauthenticate" in left_open.post("/accounts/2fa/totp/deactivate/")["Location"]
    confirm(client).post("/accounts/2fa/totp/deactivate/")
    assert world.verbs()[-2:] == ["member.recovery_codes_made", "member.second_factor_removed"]
    assert is_signed_in(sign_in())


@pytest.mark.parametrize(("flags", "let_in"), [([], False), (["--second-factor"], True)])
def test_a_reset_keeps_the_second_factor_unless_told_otherwise(dana, flags, let_in):
    turn_on_second_factor(sign_in())
    out = io.StringIO()
    call_command("reset_account", "dana", *flags, stdout=out)
    assert not is_signed_in(choose_password(link_in(out.getvalue())).client)
    assert is_signed_in(sign_in(password=NEW_PASSWORD)) is let_in
