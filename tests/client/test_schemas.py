from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, Literal
from uuid import UUID

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from memory_gov_client.arguments import Codec
from memory_gov_client.schemas import rule_for
from pydantic import BaseModel, Field, RootModel, SecretStr

from reviews.schema_check import first_fault


class Speed(Enum):
    SLOW = "slow"
    FAST = "fast"


@dataclass
class Part:
    price: Decimal
    parts: "list[Part]"


class Login(BaseModel):
    user: str = Field(alias="userName")
    password: SecretStr | None = None
    tries: list[Annotated[int, Field(gt=0)]] = []


TODAY = date(2026, 3, 4)
LOGIN = {"userName": "b", "password": None, "tries": [1]}
# An annotation, what the agent passed, a correction that fits, and one that does not.
CASES = [
    (int | None, None, 5, "five"),
    (float, 80, 49.9, "49,90"),
    (bool, True, False, 0),
    (int | str, 1, "one", [1]),
    (Literal["EUR", "USD"] | None, "EUR", None, "eur"),
    (Speed, Speed.SLOW, "fast", "warp"),
    (Decimal, Decimal("1E+3"), "19.90", "19,90"),
    (Decimal, Decimal(1), 19.9, None),
    (date | None, None, "2026-12-31", "31/12/2026"),
    (None, TODAY, "2026-12-31", "tomorrow"),
    (date, datetime(2026, 1, 1, tzinfo=UTC), "2026-03-04 09:30", "2026-13-04T09:30"),
    (time, time(9), "17:30", "5 pm"),
    (timedelta, timedelta(hours=1), "PT90S", "90"),
    (UUID, UUID(int=0), str(UUID(int=1)), "1"),
    (bytes, b"", "AP8=", "not base64"),
    (list[int], [], [1, 2], ["1"]),
    (tuple[date, ...], (TODAY,), [], "2026-03-04"),
    (dict[str, Decimal], {}, {"a": "1"}, {"a": "one"}),
    (Part, Part(Decimal(1), [Part(Decimal(2), [])]), {"price": "3", "parts": []}, {"price": "3"}),
    (Login, Login(userName="a"), LOGIN, LOGIN | {"admin": True}),
    (Login, Login(userName="a"), LOGIN, LOGIN | {"tries": ["x"]}),
    (RootModel[list[int]], RootModel[list[int]]([1]), [2], ["x"]),
]


def fault(hint, value, correction):
    rule = rule_for(hint, value, Codec(b"key").encode(value, "x"))
    jsonschema.Draft202012Validator.check_schema(rule)
    return first_fault({"x": correction}, {"properties": {"x": rule}})


@pytest.mark.parametrize(("hint", "value", "fitting", "unfitting"), CASES, ids=range(len(CASES)))
def test_the_server_accepts_a_correction_only_if_it_fits_the_annotation(hint, value, fitting, unfitting):
    assert fault(hint, value, fitting) == ""
    Codec(b"key").restore(value, fitting, "x", hint)
    assert "x" in fault(hint, value, unfitting)


def test_an_argument_that_says_nothing_of_its_type_may_become_anything():
    assert fault(None, 1, "one") == fault(Any, "one", [1]) == fault(list[Any] | Any, [], 1) == ""


@settings(max_examples=200)
@given(
    st.sampled_from([case[0] for case in CASES]),
    st.recursive(
        st.sampled_from([case[1] for case in CASES] + [1.0, "2026-03-04\n", "٣"]),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["price", "parts"]), inner),
        max_leaves=3,
    ),
)
def test_what_was_sent_always_fits_even_where_the_annotation_is_wrong(hint, value):
    assert fault(hint, value, Codec(b"key").encode(value, "x")) == ""
