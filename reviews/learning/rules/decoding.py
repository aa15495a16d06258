"""Text files as editors and spreadsheets really save them."""

import codecs
import re

from reviews.learning.rules.rule import UnreadableFile

# UTF-32 first: its little-endian mark starts with UTF-16's.
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
NOT_TEXT = {
    b"%PDF-": "a PDF",
    b"{\\rtf": "an RTF document",
    b"\xd0\xcf\x11\xe0": "an old Office document (.xls or .doc)",
    b"\x1f\x8b": "a gzip archive",
    b"PK\x03\x04": "a zip archive",
}
NOT_A_CHARACTER = re.compile("[\x00-\x08\x0e-\x1a\ud800-\udfff]")
ASK_FOR_ENCODING = "Save it as UTF-8, or name its encoding."


def decode(data: bytes, encoding: str | None = None) -> str:
    """The file's text, with no byte-order mark and with every line ending as a line feed."""
    encoding = encoding or detect_encoding(data)
    try:
        text = data.decode(encoding)
    except LookupError:
        raise UnreadableFile(f"“{encoding}” is not a known text encoding.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise UnreadableFile(f"Line {line} is not valid {encoding}. {ASK_FOR_ENCODING}") from None
    text = plain(text.rstrip("\x1a"))  # DOS tools end a file with Ctrl-Z.
    if control := NOT_A_CHARACTER.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise UnreadableFile(f"This is not a text file: line {line} holds the character U+{ord(control[0]):04X}.")
    return text


def plain(text: str) -> str:
    """Text without what saving and pasting add unseen: marks, carriage returns, no-break spaces, terminal colours."""
    text = re.sub(r"\x1b\[[0-9;]{0,20}m", "", text.replace("\ufeff", "").replace("\u00a0", " "))
    return re.sub(r"\r\r?\n|\r", "\n", text)


def detect_encoding(data: bytes) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252. Anything else is refused, since a wrong guess garbles rules silently."""
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    for signature, kind in NOT_TEXT.items():
        if data.startswith(signature):
            raise UnreadableFile(f"This is {kind}. Save it as Markdown, plain text, CSV or .xlsx.")
    if data.count(0) > len(data) // 50 and len(data) % 2 == 0:
        return "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    lenient = data.decode("utf-8", "surrogateescape")
    stray = len(re.findall("[\udc80-\udcff]", lenient))
    if not stray:
        return "utf-8"
    if len(re.findall("[^\x00-\x7f\udc80-\udcff]", lenient)) >= stray:
        return "utf-8"  # Damaged or mixed, so decoding names the line.
    # Western text has an accent here and there. In other scripts nearly every letter is a high byte.
    in_runs = sum(map(len, re.findall(rb"[\x80-\x9f\xa1-\xff]{4,}", data)))
    if in_runs > stray / 4:
        raise UnreadableFile(f"The file is not UTF-8, UTF-16 or Windows-1252. {ASK_FOR_ENCODING}")
    return "cp1252"
