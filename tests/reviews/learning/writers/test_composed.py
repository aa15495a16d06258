import pytest

from reviews.learning.writers.composed import compose
from reviews.learning.writers.experience import Experience

WHEN = "When working on a task like “Review a contract”, "


def draft(feedback, goal="Review a\ncontract."):
    return compose(Experience(goal, "Read it", feedback, "human"))


@pytest.mark.parametrize(
    ("feedback", "advice"),
    [
        ("It missed that there was no liability cap", "check whether there is any liability cap."),
        ("You overlooked the renewal date.", "check for the renewal date."),
        ("I should have read both and then compared them.", "read both and then compare them."),
        ("I should have checked if it was signed and sent.", "check if it was signed and sent."),
        ("You shouldn't have sent it. Next time, ask legal.", "do not send it. Ask legal."),
        ("Instead of guessing, I should have asked Dr. Ito.", "instead of guessing, ask Dr. Ito."),
        ("You forgot to cite\nthe clause", "cite the clause."),
        ("I skimmed, but I should have tried harder.", "try harder.\n\nFrom the feedback: “I skimmed.”"),
        ("I should have redlined it.", "take this feedback into account: “I should have redlined it.”"),
        ("Nobody should have sent it.", "take this feedback into account: “Nobody should have sent it.”"),
        ("上限の確認が漏れていた。", "take this feedback into account: “上限の確認が漏れていた。”"),
    ],
)
def test_hindsight_becomes_an_instruction_and_anything_else_is_quoted(feedback, advice):
    assert draft(feedback) == WHEN + advice


def test_long_parts_are_cut_and_marked():
    text = draft("Too slow. " * 5_000, goal="Review " * 5_000)
    assert len(text) < 2_000
    assert text.count("…") == 2
