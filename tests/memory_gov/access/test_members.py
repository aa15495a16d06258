from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from memory_gov.access import mail, permissions
from memory_gov.access.actors import SHELL
from memory_gov.access.models import Project, User
from memory_gov.access.services import links, members
from tests.memory_gov.accounts.people import PASSWORD, is_signed_in, link_in, sign_in

CHOSEN = {"password": PASSWORD, "again": PASSWORD}


@pytest.fixture
def admin(world):
    return world.browser(world.admin)


@pytest.fixture
def invite(world, admin):
    return lambda **sent: admin.post(world.url("members/"), {"name": "erin", "roles": "reviewer", **sent})


def roles_of(world, actor):
    return set(world.project.memberships.filter(user=actor.member).values_list("role__name", flat=True))


def test_the_setup_link_makes_one_admin(db):
    link, client = links.setup_path(), Client()
    assert client.post(link, {"name": "root", "password": "password", "again": "password"}).status_code == 422
    assert not User.objects.exists()
    client.post(link, {"name": "root", "also_rules": "on", **CHOSEN})
    assert is_signed_in(client)
    assert User.objects.get().permissions_in(Project.objects.get()) == set(permissions.DESCRIPTIONS)
    assert Client().post(link, {"name": "second", **CHOSEN}).status_code == 404


def test_a_made_up_setup_link_does_nothing(db):
    assert Client().post("/setup/setup:1:guess/", {"name": "root", **CHOSEN}).status_code == 404


def test_an_invitation_survives_being_opened_and_is_spent_by_choosing_a_password(invite):
    link = link_in(invite().context["link"])
    assert Client().get(link).status_code == 200
    assert "differ" in Client().post(link, {**CHOSEN, "again": "something else"}).text
    Client().post(link, CHOSEN)
    assert is_signed_in(sign_in("erin"))
    assert Client().get(link).status_code == 404


def test_an_invitation_ends_after_three_days_or_with_the_membership(world, invite):
    page = invite()
    link = link_in(page.context["link"])
    with time_machine.travel(timezone.now() + timedelta(days=4)):
        assert Client().get(link).status_code == 404
    members.set_roles(world.project, page.context["member"], roles=[], by=SHELL)
    assert Client().get(link).status_code == 404


def test_an_invitation_is_mailed_when_there_is_a_mail_server(invite, settings, mailoutbox):
    settings.MAIL_IS_SET_UP = True
    page = invite(email="erin@example.com")
    assert mailoutbox[0].to == ["erin@example.com"]
    assert page.context["link"] in mailoutbox[0].body


def test_when_mail_fails_the_admin_still_gets_the_link(invite, settings, monkeypatch):
    def refuse(*arguments):
        raise ConnectionRefusedError

    settings.MAIL_IS_SET_UP = True
    monkeypatch.setattr(mail, "send_mail", refuse)
    page = invite(email="erin@example.com")
    assert "send the link yourself" in page.text
    assert "/welcome/" in page.text


def test_an_admin_gets_no_link_to_an_account_that_another_project_relies_on(world, other_world, admin, invite):
    theirs = other_world.ratifier.member
    assert invite(name=theirs.username).status_code == 302
    assert admin.post(world.url(f"members/{theirs.pk}/invite/")).status_code == 409


@pytest.mark.parametrize("sent", [{"name": "two words"}, {"roles": []}, {"roles": "wizard"}, {"email": "erin"}])
def test_a_bad_member_form_makes_no_account(invite, sent):
    assert invite(**sent).status_code == 422
    assert not User.objects.filter(username__in=["erin", "two words"]).exists()


def test_a_removed_member_is_out_on_their_next_request_and_so_is_their_key(world, admin):
    theirs, key = world.browser(world.ratifier), world.delegate
    admin.post(world.url(f"members/{world.ratifier.member.pk}/roles/"), {"roles": "ratifier", "remove": ""})
    assert theirs.get(world.url("keys/")).status_code == 404
    assert key.get("/proposals").status_code == 403
    assert world.verbs()[-1] == "member.revoked"


def test_the_last_admin_cannot_step_down(world, admin):
    page = admin.post(world.url(f"members/{world.admin.member.pk}/roles/"), {"roles": "reviewer"}, follow=True)
    assert "without an admin" in page.text
    assert roles_of(world, world.admin) == {"admin"}


def test_only_this_projects_admins_change_its_members_and_roles(world, other_world, admin):
    own = world.url(f"members/{world.ratifier.member.pk}/roles/")
    assert world.browser(world.ratifier).post(own, {"roles": "admin"}).status_code == 403
    assert other_world.browser(other_world.admin).post(own, {"roles": "admin"}).status_code == 404
    assert admin.post(world.url(f"members/{other_world.admin.member.pk}/roles/")).status_code == 404
    assert admin.post(world.url(f"roles/{other_world.project.roles.first().pk}/")).status_code == 404
    assert roles_of(world, world.ratifier) == {"ratifier"}


def test_a_role_is_added_changed_and_deleted_once_nobody_holds_it(world, admin):
    admin.post(world.url("roles/"), {"name": "Tree Surgeon", "grants": permissions.RATIFY})
    role = world.project.roles.get(name="tree-surgeon")
    holder, path = world.member("erin", "tree-surgeon").member, world.url(f"roles/{role.pk}/")
    assert holder.has_perm(permissions.RULE, world.project)
    admin.post(path)
    assert holder.permissions_in(world.project) == {permissions.READ}
    assert "still hold" in admin.post(path, {"delete": ""}, follow=True).text
    members.set_roles(world.project, holder, roles=[], by=SHELL)
    admin.post(path, {"delete": ""})
    assert world.verbs()[-1] == "role.deleted"


def test_a_built_in_role_cannot_be_changed_or_repeated(world, admin):
    role = world.project.roles.get(name="admin")
    assert "cannot be changed" in admin.post(world.url(f"roles/{role.pk}/"), follow=True).text
    assert admin.post(world.url("roles/"), {"name": "Admin"}).status_code == 409


def test_an_admin_makes_a_project_and_is_its_admin(world, admin):
    sent = {"name": "Billing", "slug": "Billing"}
    assert world.browser(world.ratifier).post("/projects/", sent).status_code == 403
    assert admin.post("/projects/", sent)["Location"] == "/p/billing/members/"
    assert admin.get("/p/billing/members/").status_code == 200
    assert admin.post("/projects/", sent).status_code == 409
