import pytest

from memory_gov.core.errors import Conflict, Forbidden
from reviews.learning.recurrence import Correction, recurring
from reviews.learning.services.corrections import dismiss_recurring, offers, propose_recurring

REASONS = ["Ask for the receipt first.", "ask for a receipt first", "Please ask for receipts first!"]


def reject_in(world, cases, reasons=REASONS):
    for case, reason in zip(cases, reasons, strict=True):
        world.rule(world.agent.ask(case=case), "reject", reason, by=world.reviewer)


def ids(offer):
    return [ruling.pk for ruling in offer.rulings]


def test_a_correction_in_three_cases_is_offered_and_proposed_with_its_rulings(world):
    reject_in(world, "ab", REASONS[:2])
    assert offers(world.project) == []
    reject_in(world, "c", REASONS[2:])
    [offer] = offers(world.project)
    assert not world.project.proposals.pending().exists()

    form = {"rulings": ",".join(map(str, ids(offer))), "content": "Ask for the receipt before a refund."}
    assert world.browser(world.reviewer).post(world.url("learning/corrections/"), form).status_code == 302
    lesson = world.project.proposals.pending().get()
    assert (lesson.content, lesson.scope) == (form["content"], "project")
    assert [item["proposal"] for item in lesson.evidence] == [str(ruling.proposal_id) for ruling in offer.rulings]
    assert offers(world.project) == []

    again = world.browser(world.ratifier).post(world.url("learning/corrections/"), form | {"content": "My wording"})
    assert (again.status_code, "My wording" in again.text) == (409, True)


def test_the_same_edit_recurs_whatever_the_reason_says(world):
    for case, reason in zip("abc", ["Too much.", "Over the limit.", "See the handbook."], strict=True):
        world.rule(world.agent.ask(case=case), "correct", reason, args={"order_id": "A1", "amount": 50})
    [offer] = offers(world.project)
    assert (offer.cases, offer.text) == (3, "When calling refund, set amount to 50.")
    assert "The edit: set amount to 50." in world.browser(world.auditor).get(world.url("learning/corrections/")).text


def test_a_dismissed_correction_returns_only_with_three_new_cases(world):
    reject_in(world, "abc")
    dismiss_recurring(world.project, ids(offers(world.project)[0]), by=world.reviewer)
    reject_in(world, "de", REASONS[:2])
    assert offers(world.project) == []
    reject_in(world, "f", REASONS[:1])
    assert [offer.cases for offer in offers(world.project)] == [3]


def test_what_is_already_a_lesson_is_not_offered(world):
    reject_in(world, "abc", REASONS[:1] * 3)
    world.remember(REASONS[0])
    assert offers(world.project) == []


def test_an_auditor_or_another_project_cannot_act_on_an_offer(world, other_world):
    reject_in(world, "abc")
    rulings = ids(offers(world.project)[0])
    assert offers(other_world.project) == []
    with pytest.raises(Forbidden):
        dismiss_recurring(world.project, rulings, by=world.auditor)
    with pytest.raises(Conflict):
        propose_recurring(other_world.project, rulings, "Ask.", by=other_world.reviewer)


@pytest.mark.parametrize(
    "third",
    [
        Correction(3, 2, "refund", "Refund shipping costs too"),
        Correction(3, 3, "cancel", "Refund shipping costs too"),
        Correction(3, 3, "refund", "Never refund shipping costs too"),
        Correction(3, 3, "refund", "Wrong customer"),
    ],
    ids=["same case", "other tool", "opposite", "other words"],
)
def test_corrections_that_differ_do_not_add_up(third):
    first, second, alike = (Correction(n, n, "refund", "Refund shipping costs too") for n in (1, 2, 3))
    assert recurring([first, second, third]) == []
    assert recurring([first, second, alike]) == [[first, second, alike]]
