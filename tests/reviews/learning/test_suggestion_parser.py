import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.learning.suggestion_parser import MAX_SUGGESTIONS, TooMuchText, parse_suggestions

OPEN, CLOSE = "[MEMORY_SUGGESTION]", "[/MEMORY_SUGGESTION]"


def contents(text):
    return [found.content for found in parse_suggestions(text).suggestions]


@pytest.mark.parametrize(
    "text",
    [
        f"{OPEN}\nCheck the cap.\n{CLOSE}\nBye",
        f"Done. {OPEN}Check the cap.{CLOSE} Bye",
        f"{OPEN} Check the cap.\nBye",
        f"{OPEN}: Check the cap.",
        f"{OPEN}\n\nCheck the cap.\n\nBye",
        f"\ufeff{OPEN}\r\nCheck the cap.\r\n{CLOSE}\r\n",
        "[memory_suggestion] Check the cap. [/Memory Suggestion]",
        f"**{OPEN}** Check the cap.",
        f"**{OPEN}:** Check the cap.",
        f"**{OPEN} Check the cap.**",
        f"**{OPEN}**\nCheck the cap.\n**{CLOSE}**",
        f"**{OPEN}** Check the cap. **{CLOSE}**",
        f"`{OPEN}` Check the cap.",
        "[**MEMORY_SUGGESTION**] Check the cap.",
        "\\[MEMORY\\_SUGGESTION\\] Check the cap. \\[/MEMORY\\_SUGGESTION\\]",
        "[MEMORY_SUGGESTION: Check the cap.] Bye",
        f"- {OPEN} Check the cap.\n- Bye",
        f"### {OPEN}\nCheck the cap.\n## Bye",
        f"> {OPEN}\n> Check the cap.\n> {CLOSE}",
        f"```text\n{OPEN}\nCheck the cap.\n{CLOSE}\n```",
        f"```\n{OPEN}\nCheck the cap.\n```\nBye",
        f"{OPEN}\n```\nCheck the cap.\n```\nBye",
    ],
)
def test_a_suggestion_is_read_however_the_model_dressed_it(text):
    assert contents(text) == ["Check the cap."]
    assert parse_suggestions(text).problems == []


def test_a_single_line_does_not_swallow_the_block_after_it():
    parsed = parse_suggestions(f"Report\n{OPEN} One.\nProse.\n{OPEN}\nTwo:\n\n```\ncode\n```\n{CLOSE}")
    assert [(found.line, found.content) for found in parsed.suggestions] == [(2, "One."), (4, "Two:\n\n```\ncode\n```")]


def test_a_wrapped_sentence_is_read_to_its_end():
    assert contents(f"{OPEN} Refund at once\nunless it is over 50.\nBye") == ["Refund at once\nunless it is over 50."]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (f"\n{OPEN} {CLOSE}", "Line 2: the suggestion is empty."),
        (f"Check it. {CLOSE}", "Line 1: a closing marker has no opening one."),
        (f"I add a `{OPEN}` block when I can.", "Line 1: the marker is quoted inside a sentence, so it was not read."),
    ],
    ids=["empty", "stray", "quoted"],
)
def test_what_is_not_read_is_reported(text, problem):
    parsed = parse_suggestions(text)
    assert (parsed.suggestions, parsed.problems) == ([], [problem])


@pytest.mark.parametrize(("markers", "cause"), [(500_000, "500,000 characters"), (1_001, "1,000 markers")])
def test_a_flood_of_markers_is_refused(markers, cause):
    with pytest.raises(TooMuchText, match=cause):
        parse_suggestions(f"{OPEN} x" * markers)


PIECES = st.sampled_from([OPEN, OPEN.lower(), CLOSE, "\n", "\r\n", "```", "**", "`", "> ", ":", " ", "word", "\\"])


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(PIECES | st.text(st.characters(exclude_characters="["), max_size=8), max_size=40))
def test_every_opening_marker_becomes_a_suggestion_or_a_problem(pieces):
    parsed = parse_suggestions("".join(pieces))
    about_openers = [problem for problem in parsed.problems if "closing" not in problem]
    assert len(parsed.suggestions) + len(about_openers) == sum(piece.upper() == OPEN for piece in pieces)
    assert all(found.content and OPEN not in found.content.upper() for found in parsed.suggestions)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.from_regex(r"\w[\w ,.*`]{0,30}\w(\n\w[\w .]{0,20}\w)?", fullmatch=True).filter(lambda s: s[-1] != "_"))
)
def test_a_closed_block_comes_back_as_written(texts):
    assert contents("Prose.\n".join(f"{OPEN}\n{text}\n{CLOSE}\n" for text in texts)) == texts[:MAX_SUGGESTIONS]
