import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.insights import charts


@pytest.mark.parametrize(("highest", "top"), [(0, 2), (2, 2), (3, 4), (9, 10), (11, 20), (401, 600)])
def test_the_scale_ends_on_a_round_number(highest, top):
    assert charts.round_top(highest) == top


@given(st.lists(st.dictionaries(st.sampled_from("abc"), st.integers(0, 10**6)), min_size=1, max_size=9))
def test_columns_are_to_scale_and_stay_inside_the_drawing(rows):
    chart = charts.columns(list(enumerate(rows)))
    for (left, bar), counts in zip(chart.placed, rows, strict=True):
        assert 0 <= left < left + chart.width <= 100
        reached = 0
        for part in bar.segments:
            assert part.start == pytest.approx(reached, abs=0.03)
            reached += part.size
        assert reached == pytest.approx(100 * sum(counts.values()) / chart.top, abs=0.03)
        assert reached <= 100.03
