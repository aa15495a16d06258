"""What docs/learning.md shows is what happens."""

import re
from pathlib import Path

from tests.reviews.learning.episodes import COMPOSED
from tests.support.world import ok

PAGE = (Path(__file__).parents[3] / "docs/learning.md").read_text(encoding="utf-8")
OUTPUT, PROMPT = re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL)


def test_the_example_output_gives_two_drafts(world):
    answer = ok(world.agent.post("/suggestions", text=OUTPUT))
    assert ([item["line"] for item in answer["items"]], answer["problems"]) == ([3, 8], [])


def test_a_model_that_copies_the_prompt_suggests_nothing(world):
    answer = ok(world.agent.post("/suggestions", text=PROMPT))
    assert (answer["items"], answer["problems"]) == ([], ["Line 3: the suggestion repeats the prompt's template."])


def test_the_example_draft_is_the_writers():
    assert f"> {COMPOSED}\n" in PAGE
