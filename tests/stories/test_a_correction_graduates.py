"""Story 2: a correction graduates."""

from django.urls import reverse
from playwright.sync_api import expect

from reviews.services.graduating import Keep
from tests.support.world import ok

CUT = {"case": "tree-case-4417", "tool": "issue_cut_order", "args": {"address": "18 Cedar Lane"}}
RULE = "Heritage oaks leaning toward a sidewalk need a brace assessment before anyone proposes removal."
PHOTOS = "I always want photos attached."


def test_a_reviewers_general_rule_holds_only_once_a_ratifier_ratifies_it(world):
    rejected = world.rule(world.agent.ask(**CUT), "reject", "Not yet.", by=world.reviewer, keep=Keep("lesson", RULE))
    lesson = world.project.proposals.pending().get()
    vote = {"outcome": "approve", "reason": "My own rule."}

    browser = world.browser(world.reviewer)
    assert browser.post(world.url(f"proposals/{lesson.pk}/vote/"), vote).status_code == 403
    ok(world.delegate_key(world.reviewer).post(f"/proposals/{lesson.pk}/votes", vote), 403)
    assert (
        browser.post(reverse("admin:reviews_proposal_change", args=[lesson.pk]), {"status": "approved"}).status_code
        == 403
    )
    assert RULE not in world.agent.brief(case="tree-case-5000")["text"]

    world.rule(lesson)
    brief = world.agent.brief(case="tree-case-5000")
    assert RULE in brief["text"]
    assert "tree-case-4417" not in str(brief)
    lineage = browser.get(world.url(f"memories/{world.project.memories.get().pk}/lineage/")).text
    assert "tree-case-4417" in lineage
    assert str(rejected.pk) in lineage


def test_a_preference_shows_only_in_the_cases_that_its_reviewer_handles(world):
    world.rule(world.agent.ask(**CUT), "rework", PHOTOS, by=world.reviewer, keep=Keep("preference"))
    world.rule(world.agent.ask(case="hers"), by=world.reviewer)
    world.rule(world.agent.ask(case="his"), by=world.member("colleague", "reviewer"))
    shown = [PHOTOS in world.agent.brief(case=case)["text"] for case in ("hers", "his", "nobodys")]
    assert shown == [True, False, False]
    assert not world.project.proposals.pending().exists()


def test_the_rule_is_written_in_the_form_that_rejects(world, server, visit):
    page = visit(world.reviewer)
    page.goto(world.proposal(world.agent.ask(**CUT)).get_absolute_url())
    page.get_by_role("button", name="Reject").click()
    page.get_by_label("Reason", exact=True).fill(RULE)
    page.get_by_label("Propose as a lesson").check()
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_text("You cannot rule on this")).to_be_visible()

    page = visit(world.ratifier)
    page.goto(world.project.proposals.pending().get().get_absolute_url())
    page.get_by_label("Reason", exact=True).fill("It holds for every heritage oak.")
    page.get_by_role("button", name="Approve").first.click()
    expect(page.get_by_text("Approved: ")).to_be_visible()
    assert RULE in world.agent.brief(case="tree-case-5000")["text"]
