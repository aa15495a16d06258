"""A project with one member of each role, an agent, and short ways to act as them."""

import json
from functools import cached_property

from django.test import Client

from memory_gov.access.actors import SHELL, Actor
from memory_gov.access.services import keys, members
from memory_gov.access.services.projects import create_project
from reviews.models import Proposal
from reviews.policy.rules import Policy
from reviews.services.constraints import Block
from reviews.services.policy import set_policy
from reviews.services.voting import Ballot, cast_vote, seen_state

ROLES = ("auditor", "reviewer", "ratifier", "admin")
REFUND = {"case": "order-1", "tool": "refund", "args": {"order_id": "A1", "amount": 80}}


class Api:
    """The JSON API with one key, in process. `post` and `get` return the response."""

    def __init__(self, key, secret):
        self.key, self.secret, self.actor = key, secret, Actor.of_key(key)
        self.client = Client(headers={"Authorization": f"Bearer {secret}"})

    def post(self, path, body=None, *, headers=None, **fields):
        data = body if isinstance(body, str | bytes) else json.dumps({**(body or {}), **fields})
        return self.client.post(f"/api/v1{path}", data, content_type="application/json", headers=headers)

    def get(self, path, **query):
        return self.client.get(f"/api/v1{path}", query or None)

    def ask(self, **fields):
        """The gate's answer, by default to a refund of 80. A test that checks a cause has checked the denial too."""
        answer = ok(self.post("/gate", REFUND | fields))
        assert (answer["verdict"] == "deny") == bool(answer["cause"]), answer
        return answer

    def propose(self, content="Check the order's history first.", **fields):
        """A new memory proposal, by default of a lesson."""
        body = {"op": "add", "scope": "project", "content": content, "reason": "It kept going wrong."}
        return ok(self.post("/proposals", body | fields), 201)

    def brief(self, **fields):
        return ok(self.post("/brief", fields))


def ok(response, status=200):
    assert response.status_code == status, response.content.decode()[:2000]
    return response.json()


class World:
    def __init__(self, slug="acme"):
        self.project = create_project(slug=slug, by=SHELL)
        self.auditor, self.reviewer, self.ratifier, self.admin = (self.member(role, role) for role in ROLES)
        self.agent = self.agent_key("agent")

    @cached_property
    def delegate(self):
        """The ratifier's delegate key, which may ratify."""
        return self.delegate_key(self.ratifier, may_ratify=True)

    def member(self, name, *roles):
        """An `Actor`; `.member` is the user."""
        name = name if self.project.slug == "acme" else f"{self.project.slug}-{name}"
        return Actor(member=members.add_member(self.project, name=name, roles=roles, by=SHELL))

    def agent_key(self, name, **bound):
        return Api(*keys.create_agent_key(self.project, name=name, by=SHELL, **bound))

    def delegate_key(self, actor, **options):
        return Api(*keys.create_delegate_key(self.project, name="app", member=actor.member, by=SHELL, **options))

    def browser(self, actor):
        """A Django test client, signed in."""
        client = Client()
        client.force_login(actor.member, backend="django.contrib.auth.backends.ModelBackend")
        return client

    def url(self, path):
        return f"/p/{self.project.slug}/{path}"

    def proposal(self, answer):
        """The row behind a gate answer, a proposal's JSON or an id."""
        if isinstance(answer, dict):
            answer = answer.get("proposal_id") or answer["id"]
        return Proposal.objects.get(pk=getattr(answer, "pk", answer))

    def rule(
        self, answer, outcome="approve", reason="Looked at it.", *, by=None, args=None, content=None, keep=None, **block
    ):
        """Vote as a member at the desk (the ratifier by default). Further keywords describe a rejection's `Block`."""
        proposal = self.proposal(answer)
        ballot = Ballot(outcome, reason, args, content, Block(**block), keep, seen_state(proposal))
        cast_vote(proposal, ballot, by=by or self.ratifier)
        return proposal

    def remember(self, content, **fields):
        """Propose and approve a memory, by default a lesson, and return it."""
        return self.rule(self.agent.propose(content, **fields)).memory

    def policy(self, *rules, **options):
        set_policy(self.project, Policy.model_validate({"rules": rules, **options}), by=self.admin)

    def verbs(self):
        return list(self.project.chain.events.order_by("seq").values_list("verb", flat=True))
