"""Story 6: suggestions in an agent's output."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from reviews.learning.models import Draft
from tests.support.world import ok

CAP, DATE = "When reviewing a contract, check for a liability cap.", "Always ask for the renewal date."
REPORT = f"""\
# Review of the hosting agreement

The indemnity is one-sided.

[MEMORY_SUGGESTION]
{CAP}
[/MEMORY_SUGGESTION]

[MEMORY_SUGGESTION] {DATE}
That is all.
"""


def test_a_member_reviews_the_report_and_decides_each_draft_on_its_own(world, server, visit):
    answer = ok(world.agent.post("/suggestions", text=REPORT, case="deal-1"))
    assert [item["content"] for item in answer["items"]] == [CAP, DATE]

    page = visit(world.reviewer)
    page.goto(world.url("learning/suggestions/"))
    page.get_by_role("link", name="Review of the hosting agreement").click()
    assert Axe().run(page).violations_count == 0
    page.get_by_label("Approved").check()
    page.get_by_label("Feedback").fill("Thorough, if long.")
    page.get_by_role("button", name="Save review").click()
    expect(page.get_by_text("Your review is saved")).to_be_visible()
    assert not world.project.proposals.exists()

    page.get_by_role("article", name="line 5").get_by_role("button", name="Accept").click()
    page.get_by_role("article", name="line 9").get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("Dismissed")).to_be_visible()
    proposal = world.project.proposals.get()
    assert (proposal.content, proposal.status, proposal.case.key) == (CAP, "pending", "deal-1")
    assert not world.project.memories.exists()
    assert "Thorough" not in str([world.agent.brief(case="deal-1"), ok(world.agent.get("/proposals"))])


@pytest.mark.parametrize("verdict", ["rejected", "needs_rework"])
def test_work_that_was_not_approved_proposes_nothing_without_an_explicit_step(world, verdict):
    ok(world.agent.post("/suggestions", text=REPORT))
    draft, browser = Draft.objects.get(content=CAP), world.browser(world.reviewer)
    review = {"verdict": verdict, "feedback": "It misread the indemnity."}
    assert browser.post(world.url(f"learning/suggestions/{draft.work_id}/review/"), review).status_code == 302

    accept, path = {"content": CAP, "scope": "project"}, world.url(f"learning/drafts/{draft.pk}/")
    assert browser.post(path, accept).status_code == 409
    assert not world.project.proposals.exists()
    assert browser.post(path, accept | {"despite_verdict": "on"}).status_code == 302
    assert world.project.proposals.pending().get().content == CAP
