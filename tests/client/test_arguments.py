import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePosixPath
from typing import NamedTuple
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from memory_gov_client import ArgumentError
from memory_gov_client.arguments import Codec, canonical
from pydantic import BaseModel, Field, HttpUrl, RootModel, SecretStr


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


@dataclass
class Line:
    price: Decimal
    due: date | None = None


class Point(NamedTuple):
    x: int
    y: int


class Order(BaseModel):
    order_id: str = Field(alias="orderId")
    amount: Decimal = Field(le=100)
    payee: str = Field("shop", exclude=True)


class Login(BaseModel):
    user: str
    password: SecretStr


@pytest.fixture
def codec():
    return Codec(b"key")


CONVERSIONS = [
    (date(2026, 1, 1), date(2026, 3, 4), "2026-03-04"),
    (datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 3, 4, 5, tzinfo=UTC), "2026-03-04T05:00:00+00:00"),
    (time(1), time(9, 30), "09:30:00"),
    (timedelta(0), timedelta(minutes=-1.5), "-PT90S"),
    (Decimal(1), Decimal("19.90"), "19.90"),
    (b"", b"\x00\xff", "AP8="),
    (UUID(int=0), UUID(int=1), "00000000-0000-0000-0000-000000000001"),
    (PurePosixPath("a"), PurePosixPath("b/c"), "b/c"),
    (HttpUrl("https://a.example/"), HttpUrl("https://b.example/"), "https://b.example/"),
    (Speed.SLOW, Speed.FAST, "fast"),
    ({"z"}, {"b", "a"}, ["a", "b"]),
    (Point(0, 0), Point(1, 2), [1, 2]),
    ([Decimal(1)], [Decimal(2), Decimal(3)], ["2", "3"]),
    (Line(Decimal(1)), Line(Decimal(5), date(2026, 3, 4)), {"price": "5", "due": "2026-03-04"}),
    (Order(orderId="A", amount=1), Order(orderId="B", amount=2), {"orderId": "B", "amount": "2", "payee": "shop"}),
    (RootModel[list[int]]([1]), RootModel[list[int]]([2]), [2]),
]


@pytest.mark.parametrize(("original", "value", "sent"), CONVERSIONS, ids=[type(c[0]).__name__ for c in CONVERSIONS])
def test_a_value_has_one_json_form_and_a_correction_comes_back_as_its_type(codec, original, value, sent):
    assert codec.encode(value, "x") == sent
    restored = codec.restore(original, sent, "x")
    assert restored == value
    assert type(restored) is type(value)


def test_an_argument_that_was_not_corrected_is_the_very_same_object(codec):
    line = Line(Decimal(1))
    assert codec.restore(line, {"due": None, "price": "1"}, "line") is line


def test_the_annotation_types_a_correction_where_nothing_was_sent(codec):
    assert codec.restore(None, "2026-03-04", "due", date | None) == date(2026, 3, 4)
    assert codec.restore([], ["1.5"], "prices", list[Decimal]) == [Decimal("1.5")]


def test_true_is_not_one(codec):
    assert codec.restore(1, True, "x") is True


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        (object(), "'x' is a object"),
        ({"a": [1, print]}, r"'x\.a\[1\]'"),
        (float("nan"), "'x' is nan"),
        (Decimal("Infinity"), "'x' is Infinity"),
        ({1: "a"}, "'x' has the key 1"),
        ("\ud800", "'x' holds half"),
        (iter([1]), "'x' is a list_iterator"),
        ("a\0b", "'x' holds a NUL"),
        ([10**5000], r"'x\[0\]' has more than 100 digits"),
    ],
    ids=range(9),
)
def test_a_value_with_no_json_form_is_refused_by_name(codec, value, complaint):
    with pytest.raises(ArgumentError, match=complaint):
        codec.encode(value, "x")


def test_a_value_that_contains_itself_is_refused(codec):
    loop = []
    loop.append(loop)
    with pytest.raises(ArgumentError, match="contains itself"):
        codec.encode(loop, "x")


@pytest.mark.parametrize(
    ("original", "approved"),
    [
        (date(2026, 1, 1), "04/03/2026"),
        (Decimal(1), "1,5"),
        (Decimal(1), "NaN"),
        (Speed.SLOW, "warp"),
        (b"", "not base64"),
        (Order(orderId="A", amount=1), {"orderId": "A", "amount": "500", "payee": "shop"}),
    ],
)
def test_a_correction_that_does_not_fit_is_refused_by_name(codec, original, approved):
    with pytest.raises(ArgumentError, match="'x'"):
        codec.restore(original, approved, "x")


def test_a_secret_inside_a_model_is_hashed_and_survives_a_correction_of_its_neighbour(codec):
    login = Login(user="ann", password="hunter2")
    sent = codec.encode(login, "login")
    assert "hunter2" not in json.dumps(sent)
    assert sent != codec.encode(Login(user="ann", password="hunter3"), "login")
    assert sent != Codec(b"other key").encode(login, "login")
    assert codec.restore(login, sent | {"user": "bo"}, "login") == Login(user="bo", password="hunter2")
    with pytest.raises(ArgumentError, match="secret"):
        codec.restore(login, sent | {"password": "other"}, "login")


def test_any_result_can_be_recorded_and_holds_no_secret(codec):
    codec.hide("hun'ter\n2", "password")
    loop = []
    loop.append(loop)
    recorded = codec.record(
        {1: float("inf"), "echo": Line("hun'ter\n2"), "error": KeyError("hun'ter\n2"), "loop": loop}
    )
    assert "hun" not in json.dumps(recorded, allow_nan=False)
    assert recorded["echo"]["price"] == "[secret]"


CHARACTERS = st.characters(codec="utf-8", min_codepoint=1)  # A NUL is refused.
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(CHARACTERS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(CHARACTERS, max_size=2), inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, database=None)
@given(JSON, JSON)
def test_the_tool_gets_what_was_approved_whatever_was_asked(asked, approved):
    assert canonical(Codec(b"key").restore(asked, approved, "x")) == canonical(approved)
