"""Text to search terms, in Python so that every database and back end ranks alike.

A term is a 64-bit digest, so an index holds fixed-width numbers and no words.
"""

import hashlib
import re
import threading
import unicodedata
from collections.abc import Mapping

import Stemmer

STOP_WORDS = frozenset(
    """a about also am an and are as at be been being but by can could d did do does done for from had has have having
    he her here him his how i if in into is it its just ll m may me might must my of on or our re s shall she should so
    t than that the their them then there these they this those to too ve very was we were what when where which who
    whom whose why will with would you your""".split()  # noqa: SIM905
)

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: scripts in which spaces do not mark the ends of words.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
)
# Indic vowel signs are parts of words, though `\w` leaves them out.
_WORD = rf"(?:(?![{_UNSPACED}])[^\W_]|[\u0900-\u0963\u0971-\u0dff])+"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|({_WORD}(?:[-_./:@]{_WORD})*)|([\u2600-\u27bf\U0001f300-\U0001faff])")
_ASCII_TOKEN = re.compile(r"()([a-z0-9]+(?:[-_./:@][a-z0-9]+)*)()")  # The same for folded ASCII, and quicker.
_JOINER = re.compile(r"[-_./:@]")
# Accents, Hebrew and Arabic vowel points, and characters that take no space.
_IGNORED = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u00ad\u200b-\u200f\u2060\ufe0f\ufeff]")
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"} | dict.fromkeys("\u2010\u2011\u2013", "-")
)

_DIVIDER = 1

_local = threading.local()  # a stemmer is not safe to share between threads


def fold(text: str) -> str:
    """Fold letter case, accents and compatibility forms: `Zürich` becomes `zurich`."""
    if text.isascii():
        return text.lower()
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


def digest(term: str) -> int:
    raw = hashlib.blake2b(term.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(raw, "little", signed=True)


def word_term(word: str) -> int:
    """The term of one folded word."""
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return digest(_local.stemmer.stemWord(word))


def label(name: str, value: str) -> int:
    """The term for a fact about a memory, such as its topic. No text can produce it, and it matches exactly."""
    return digest(f"\0{len(name)}:{name}={value}")


def with_labels(terms: list[int], labels: list[int]) -> list[int]:
    """An entry's terms as they are stored: those of its text, a divider, and its labels."""
    return [*terms, _DIVIDER, *labels]


def labels_among(stored: list[int]) -> list[int]:
    return stored[stored.index(_DIVIDER) + 1 :] if _DIVIDER in stored else []


def text_terms(text: str) -> list[int]:
    """Every distinct term under which a text can be found."""
    words, literals = _split(text, single_characters=True)
    return list(dict.fromkeys([*map(word_term, dict.fromkeys(words)), *map(digest, literals)]))


def query_terms(query: str, known: Mapping[str, int] | None = None) -> dict[int, bool]:
    """The terms to look up, and whether each is one that a model blurs. Stop words count only when there is no other.

    To a small model one order number is much like the next, and so are the words of a script it has hardly seen.
    `known` are words whose `word_term` the caller has.
    """
    words, literals = _split(query, single_characters=False)
    telling = [word for word in words if word not in STOP_WORDS]
    known = known or {}
    terms = {
        known.get(word) or word_term(word): _is_blurred(word) for word in (telling if telling or literals else words)
    }
    return terms | {digest(literal): _is_blurred(literal) for literal in literals}


def _is_blurred(token: str) -> bool:
    return not (token.isascii() and token.replace("-", "").isalpha())


def _split(text: str, *, single_characters: bool) -> tuple[list[str], list[str]]:
    """Words to stem, and literals to keep as they are: identifiers, emoji and pairs of unspaced characters."""
    words: list[str] = []
    literals: list[str] = []
    for run, compound, emoji in (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(fold(text)):
        if compound:
            parts = _JOINER.split(compound)
            words += parts
            if len(parts) > 1:
                literals.append(compound)
        elif run:
            literals += [run[i : i + 2] for i in range(len(run) - 1)]
            if single_characters or len(run) == 1:
                literals += run
        else:
            literals.append(emoji)
    return words, literals
