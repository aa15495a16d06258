import pytest

from lessons.services import Words, add_note
from memory_gov.core.errors import Forbidden
from memory_gov.ops.erasure.erasing import erase
from reviews.services import reverting
from reviews.services.cases import close_case
from tests.support.audit import assert_verifies
from tests.support.lessons import believed, propose_change, read_brief, revise

OLD, NEW, WHY = "Every five years.", "Every two years.", "It proved wrong."


@pytest.fixture
def lesson(world):
    lesson = world.remember(OLD, topic="surveys")
    read_brief(world, "read-old")
    revise(world, lesson, NEW, topic="trees")
    return lesson


def confirm(world, memory, page, *, by=None, meanwhile=lambda: None, reason=WHY):
    browser, path = world.browser(by or world.ratifier), f"{memory.get_absolute_url()}{page}/"
    seen = browser.get(path).context["seen"]
    meanwhile()
    return browser.post(path, {"reason": reason, "seen": seen})


@pytest.fixture
def council(world):
    return [world.member(name, "ratifier") for name in ("ada", "bo")]


def invariant_of(world, council):
    proposal = world.rule(world.agent.propose("Never without a permit.", invariant=True), by=council[0])
    return world.rule(proposal, by=council[1]).memory


def test_rolling_back_adds_a_version_with_its_own_ruling(world, lesson):
    assert confirm(world, lesson, "roll-back/1").url == lesson.get_absolute_url()
    versions = list(lesson.versions.order_by("number"))
    assert [(each.content, each.topic) for each in versions] == [(OLD, "surveys"), (NEW, "trees"), (OLD, "surveys")]
    ruling = world.proposal(versions[-1].proposal_id).ruling
    assert (ruling.member, ruling.role, ruling.reason) == (world.ratifier.member, "ratifier", WHY)
    assert believed(world) == {OLD}
    assert_verifies()


def test_a_retracted_lesson_is_not_served_and_can_be_restored_once(world, lesson):
    confirm(world, lesson, "retract")
    assert (believed(world), lesson.versions.count()) == (set(), 3)
    assert confirm(world, lesson, "retract").status_code == 409
    restored = confirm(world, lesson, "roll-back/2").url
    assert believed(world) == {NEW}
    assert "an earlier removal of it" in world.browser(world.auditor).get(f"{restored}lineage/").text
    assert confirm(world, lesson, "roll-back/2").status_code == 409
    assert_verifies()


def test_an_erased_lesson_shows_no_words_and_cannot_be_brought_back(world, lesson):
    then = lesson.versions.get(number=1).created_at.isoformat()
    revise(world, lesson)
    erase(lesson, by=world.admin)
    browser, path = world.browser(world.ratifier), lesson.get_absolute_url()
    pages = [browser.get(path + page) for page in ("", "cases/", "lineage/")]
    pages.append(browser.get(world.url("lessons/"), {"as_of": then}))
    assert {(page.status_code, "years" in page.text, "roll-back" in page.text) for page in pages} == {
        (200, False, False)
    }
    assert browser.get(f"{path}roll-back/1/").status_code == 404


def test_the_open_cases_that_read_what_is_undone_are_listed_with_what_could_still_run(world, lesson):
    for case in ("read-new", "closed"):
        read_brief(world, case)
    close_case(world.project.cases.get(key="closed"), by=world.reviewer)
    world.agent.ask(case="never-read")
    world.rule(world.agent.ask(case="read-new"))
    for tool in ("a", "b"):
        world.agent.ask(case="read-new", tool=tool)

    def affected(page):
        cases = world.browser(world.ratifier).get(f"{lesson.get_absolute_url()}{page}/").context["cases"]
        return [(case.key, case.waiting, case.may_run) for case in cases]

    assert affected("roll-back/1") == [("read-new", 2, 1)]
    assert affected("retract") == [("read-new", 2, 1), ("read-old", None, None)]


@pytest.mark.parametrize("who", ["auditor", "reviewer", "admin"])
def test_only_a_ratifier_undoes_a_lesson(world, lesson, who):
    by, seen, before = getattr(world, who), reverting.state_of(lesson, []), world.verbs()
    for page in ("retract/", "roll-back/1/"):
        assert page not in world.browser(by).get(lesson.get_absolute_url()).text
        assert (
            world.browser(by).post(lesson.get_absolute_url() + page, {"reason": WHY, "seen": seen}).status_code == 403
        )
    for actor in (by, world.agent.actor):
        with pytest.raises(Forbidden):
            reverting.retract(lesson, reason=WHY, seen=seen, by=actor)
    assert world.verbs() == before


def test_an_invariant_stands_until_a_council_of_others_agrees(world, council):
    invariant = invariant_of(world, council)
    response = confirm(world, invariant, "retract")
    proposal = world.project.proposals.pending().get()
    assert (response.url, proposal.votes.count()) == (proposal.get_absolute_url(), 0)
    with pytest.raises(Forbidden):
        world.rule(proposal)
    for member in council:
        assert believed(world) == {"Never without a permit."}
        world.rule(proposal, by=member)
    confirm(world, invariant, "roll-back/1")
    assert (believed(world), world.project.proposals.pending().get().risk) == (set(), "high")


@pytest.mark.parametrize("rule", [{"risk": "high"}, {"role": "reviewer"}])
@pytest.mark.parametrize("topic", ["surveys", "trees"])
def test_the_policy_on_either_versions_topic_sends_a_rollback_to_the_queue(world, lesson, rule, topic):
    world.policy({"topic": topic, **rule})
    confirm(world, lesson, "roll-back/1")
    assert (believed(world), world.project.proposals.pending().count()) == ({NEW}, 1)


@pytest.mark.parametrize("changed", ["lesson", "invariants"])
def test_a_change_made_while_the_page_was_open_stops_it_and_keeps_the_reason(world, lesson, council, changed):
    changes = {"lesson": lambda: revise(world, lesson, "Yearly."), "invariants": lambda: invariant_of(world, council)}
    response = confirm(world, lesson, "retract", meanwhile=changes[changed])
    assert (response.status_code, WHY in response.text) == (409, True)
    assert {"lesson": "Yearly.", "invariants": "Never without a permit."}[changed] in response.text
    assert lesson in world.project.memories.in_force()


def test_an_agents_proposal_of_the_same_removal_is_settled_by_it(world, lesson):
    asked = propose_change(world, lesson)
    confirm(world, lesson, "retract")
    assert world.proposal(asked).status == "approved"


@pytest.mark.parametrize(("page", "reason", "status"), [("retract", " ", 422), ("roll-back/2", WHY, 409)])
def test_no_reason_or_no_difference_changes_nothing(world, lesson, page, reason, status):
    before = world.verbs()
    assert (confirm(world, lesson, page, reason=reason).status_code, world.verbs()) == (status, before)


def test_a_reviewer_retracts_a_users_memory_and_a_closed_cases_note(world):
    fact = world.remember("Wants calls.", scope="user", user_id="lee")
    note = add_note(world.project, Words("Seen twice."), case="done", by=world.agent.actor)
    close_case(note.case, by=world.reviewer)
    for memory in (fact, note):
        confirm(world, memory, "retract", by=world.reviewer)
    assert not world.project.memories.in_force().exists()
