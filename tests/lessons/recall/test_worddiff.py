import pytest

from lessons.recall.worddiff import word_diff


@pytest.mark.parametrize(
    ("before", "after", "marked"),
    [
        ("Always require a photo.", "Never require a photo.", [("Always", "negation"), ("Never", "negation")]),
        ("Do refund it.", "Don’t refund it.", [("Don’t", "negation")]),
        ("Refund up to $500.", "Refund up to $5,000.", [("$500", "number"), ("$5,000", "number")]),
        ("Wait two days.", "Wait 2.5 days.", [("two", "number"), ("2.5", "number")]),
        ("Send it to Alice.", "Send it to Bob.", [("Alice", "name"), ("Bob", "name")]),
        ("Call get_order.", "Call cancel_order.", [("get_order", "name"), ("cancel_order", "name")]),
        ("要退款", "不要退款", [("不", "negation")]),
        ("Check the order.", "Inspect the ORDER.", []),
    ],
)
def test_changed_negations_numbers_and_names_are_marked(before, after, marked):
    assert [(span.text.strip(), span.mark) for span in word_diff(before, after).spans if span.mark] == marked


def test_the_new_text_can_be_read_from_the_diff():
    diff = word_diff("Wants phone calls", "Never wants phone calls, at all")
    assert "".join(span.text for span in diff.spans if span.change != "removed") == "Never wants phone calls, at all"


def test_a_very_long_text_is_compared_in_part_and_says_so():
    assert word_diff("word " * 10_000, "other " * 10_000).cut_short
