import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lessons.recall.analysis import label, query_terms, text_terms
from lessons.recall.passages import LONGEST, passages


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("zurich", "Flights to Zürich"),
        ("Zürich", "flights to ZURICH"),
        ("Zu\u0308rich", "Zürich"),
        ("strasse", "Hauptbahnhof, Straße 4"),
        ("lodz", "Łódź"),
        ("ＡＢＣ", "abc"),
        ("refunding", "It was refunded."),
        ("tree-case-4417", "See (tree-case-4417)."),
        ("4417", "tree-case-4417"),
        ("#W2378156", "order w2378156"),
        ("橡树", "这棵橡树需要评估"),
        ("树", "这棵橡树需要评估"),
        ("W2378156", "订单W2378156已退款"),
        ("データ", "このデータベースは"),
        ("환불", "고객이 환불을 요청했다"),
        ("किताब", "यह किताब है"),
        ("the who", "Tickets for The Who"),
        ("🌳", "mind the 🌳!"),
    ],
)
def test_a_text_holds_every_term_of_a_query_that_should_find_it(query, text):
    assert query_terms(query)
    assert set(query_terms(query)) <= set(text_terms(text))


def test_an_identifier_is_more_than_its_parts():
    assert not set(query_terms("tree-case-4417")) <= set(text_terms("4417 in the case of a tree"))


def test_stop_words_are_dropped_from_a_query_that_has_other_words():
    assert query_terms("what is the refund") == query_terms("refund")


def test_labels_cannot_be_confused_with_each_other():
    assert label("a=b", "c") != label("a", "b=c")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text())
def test_any_text_is_found_by_itself(text):
    assert set(query_terms(text)) <= set(text_terms(text))


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(st.sampled_from(["word ", "An end. ", "\n\n", "树。", "x" * 900, "long words here " * 20]), max_size=40)
)
def test_passages_are_short_and_lose_nothing(parts):
    text = "".join(parts)
    cut = passages(text)
    assert max(map(len, cut)) <= LONGEST
    assert "".join("".join(cut).split()) == "".join(text.split())
