import httpx
import pytest
from django.test import Client

from memory_gov.access.actors import SHELL
from memory_gov.access.models import User
from memory_gov.access.services import links, members
from tests.memory_gov.accounts.people import PASSWORD, confirm, is_signed_in, sign_in, turn_on_second_factor
from tests.memory_gov.accounts.provider import CLIENT_ID, CLIENT_SECRET, Provider

START = "/accounts/oidc/sso/login/"


@pytest.fixture
def provider(settings):
    with Provider() as running:
        app = {"provider_id": "sso", "name": "Acme ID", "client_id": CLIENT_ID, "secret": CLIENT_SECRET}
        app["settings"] = {"server_url": running.url, "oauth_pkce_enabled": True}
        settings.OIDC_NAME, settings.SOCIALACCOUNT_PROVIDERS = "Acme ID", {"openid_connect": {"APPS": [app]}}
        yield running


@pytest.fixture
def erin(world):
    return members.add_member(world.project, name="erin", roles=["reviewer"], email="Erin@example.com", by=SHELL)


def way_back(client, **sent):
    return httpx.get(client.post(START, sent)["Location"], trust_env=False).headers["Location"]


def through_provider(client=None, **sent):
    client = client or Client()
    client.page = client.get(way_back(client, **sent), follow=True)
    return client


def test_an_invited_member_signs_in_with_no_password_and_the_link_is_spent(world, erin, provider):
    link = links.invite(world.project, erin, by=SHELL)
    client = through_provider(next=world.url("keys/"))
    assert client.page.request["PATH_INFO"] == world.url("keys/")
    assert client.page.context["user"] == erin
    assert world.verbs()[-1] == "member.sso_connected"
    assert Client().get(link).status_code == 404


def test_after_the_first_time_a_person_is_known_by_subject_and_not_by_address(erin, provider):
    through_provider()
    provider.person["email"] = "renamed@example.com"
    assert through_provider().page.context["user"] == erin
    provider.person = {"sub": "1002", "email": "erin@example.com", "email_verified": True}
    assert not is_signed_in(through_provider())


def test_a_stranger_gets_no_account(world, provider):
    before = User.objects.count()
    client = through_provider()
    assert client.page.status_code == 403
    assert "No invitation is waiting for erin@example.com" in client.page.text
    assert User.objects.count() == before


def test_an_unverified_address_takes_up_no_invitation(erin, provider):
    provider.person["email_verified"] = False
    client = through_provider()
    assert "did not vouch" in client.page.text
    assert not is_signed_in(client)


def test_a_withdrawn_invitation_cannot_be_taken_up(world, erin, provider):
    members.set_roles(world.project, erin, roles=[], by=SHELL)
    assert not is_signed_in(through_provider())


def test_an_account_in_use_is_connected_only_by_its_owner(world, dana, provider):
    provider.person["email"] = dana.email
    assert not is_signed_in(through_provider())
    client = through_provider(sign_in(), process="connect")
    assert "member.sso_connected" not in world.verbs()
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    assert world.verbs()[-1] == "member.sso_connected"
    assert through_provider().page.context["user"] == dana


def test_the_second_factor_is_still_asked_for(dana, provider):
    turn_on_second_factor(through_provider(confirm(sign_in()), process="connect"))
    client = through_provider()
    assert client.page.request["PATH_INFO"] == "/accounts/2fa/authenticate/"
    assert not is_signed_in(client)


@pytest.mark.parametrize("claims", [{"aud": "another-app"}, {"iss": "https://another.example"}, {"exp": 1}])
def test_a_token_that_is_not_for_us_is_refused(erin, provider, claims):
    provider.wrong_claims = claims
    client = through_provider()
    assert "did not complete" in client.page.text
    assert not is_signed_in(client)


def test_the_way_back_works_only_in_the_browser_that_set_out(erin, provider):
    other = Client()
    assert other.get(way_back(Client())).status_code == 400
    assert not is_signed_in(other)


def test_a_provider_that_cannot_be_read_is_a_503(db, provider, settings):
    settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"][0]["settings"]["server_url"] += "/wrong"
    response = Client().post(START)
    assert (response.status_code, response["Retry-After"]) == (503, "10")


def test_without_a_provider_there_is_no_button(db):
    assert START not in Client().get("/accounts/login/").text
    assert Client().post(START).status_code == 404
