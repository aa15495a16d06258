"""Cutting long text into passages, each of which gets a vector of its own."""

import re
import textwrap

LONGEST = 700  # characters: about 170 tokens of English, inside the window of any embedding model
SHORTEST = 150  # a heading or a short list item says too little alone, and joins what follows

_PARAGRAPH_END = re.compile(r"\n[^\S\n]*\n")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")


def passages(text: str) -> list[str]:
    """At least one passage. Cuts fall between paragraphs where they can, else between sentences, else words."""
    if len(text) <= LONGEST:
        return [text]
    found = [""]
    for paragraph in _PARAGRAPH_END.split(text):
        if len(found[-1]) >= SHORTEST:
            found.append("")
        for sentence in _SENTENCE_END.split(paragraph):
            for piece in textwrap.wrap(sentence, LONGEST):
                if found[-1] and len(found[-1]) + len(piece) >= LONGEST:
                    found.append("")
                found[-1] = f"{found[-1]} {piece}".lstrip()
    return [passage for passage in found if passage] or [text[:LONGEST]]
