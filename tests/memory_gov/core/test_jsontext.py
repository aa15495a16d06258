import json
from decimal import Decimal
from http import HTTPMethod, HTTPStatus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_gov.core import jsontext
from memory_gov.core.errors import Refusal

scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(-1e90, 1e90)
    | st.text(st.characters(codec="utf-8", min_codepoint=1))
)
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text("abé"), inner), max_leaves=10)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("1.0", "1"),
        ("1e22", "1" + "0" * 22),
        ("1e23", "1" + "0" * 23),
        ("-0.0", "0"),
        ("19.990", "19.99"),
        ("true", "true"),
        ('"\\u00e9"', '"é"'),
    ],
)
def test_each_value_has_one_spelling(source, expected):
    assert jsontext.canonical(jsontext.parse(source)) == expected


def test_unicode_is_not_normalised():
    assert jsontext.canonical("é") != jsontext.canonical("e\u0301")


@given(values)
def test_canonical_text_is_what_the_standard_encoder_writes(value):
    whole = json.loads(
        json.dumps(value), parse_float=lambda text: int(Decimal(text)) if float(text) % 1 == 0 else float(text)
    )
    assert jsontext.canonical(value) == json.dumps(whole, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def test_python_values_that_json_lacks_are_written_as_the_standard_encoder_writes_them():
    assert (
        jsontext.canonical({"b": {2: (), 1: HTTPStatus.OK}, "a": HTTPMethod.GET}) == '{"a":"GET","b":{"1":200,"2":[]}}'
    )


@pytest.mark.parametrize("args", [{"a": "\x00"}, {"\x00": 1}, {"a": "\udc00"}, {"\ud800": "b"}, {"a": {"b": "\x00"}}])
def test_an_unstorable_character_is_refused_wherever_it_is(args):
    with pytest.raises(Refusal, match="cannot be stored"):
        jsontext.canonical_arguments(args)


@given(values)
def test_canonical_text_survives_any_layout_and_a_round_trip(value):
    text = jsontext.canonical(value)
    assert jsontext.canonical(jsontext.parse(json.dumps(value, indent=2))) == text
    assert jsontext.canonical(jsontext.loaded(text)) == text


@given(st.binary() | st.text('{}[]",:\\u0d8e.-1 NaIfinty').map(str.encode))
def test_any_bytes_are_read_as_storable_json_or_refused(source):
    try:
        value = jsontext.parse(source)
    except Refusal:
        return
    assert b"\\u0000" not in jsontext.canonical(value).replace("\\\\", "").encode()
