"""Agents' text and JSON as HTML that a reviewer can trust: escaped, and with nothing hidden."""

import difflib
import json
import re
import unicodedata
from typing import Any

from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

_UNUSUAL = re.compile(r"[^\t\n -~]")
_BLANK_LETTERS = "\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0"
_LOOKS_TYPED = re.compile(r"(?i)|\s.*|.*\s|true|false|null|[-+]?\d+(\.\d+)?(e[-+]?\d+)?", re.DOTALL)
_WORDS = re.compile(r"\s+|\w+|[^\w\s]")
MOST_DIFFED_WORDS = 3_000
MOST_COLUMNS = 6


def visible(text: object) -> SafeString:
    """Escape text, and spell out each character that is invisible or changes the direction of writing."""
    return mark_safe(_UNUSUAL.sub(_spelled_out, escape(str(text).replace("\r\n", "\n"))))


def readable(value: Any) -> SafeString:
    """JSON as nested tables. Strings that could pass for another type keep their quotes."""
    if isinstance(value, dict) and value:
        rows = ((visible(name), readable(item)) for name, item in value.items())
        return format_html(
            '<dl class="values">{}</dl>', format_html_join("", "<div><dt>{}</dt><dd>{}</dd></div>", rows)
        )
    if isinstance(value, list) and value:
        if all(_is_message(item) for item in value):
            turns = ((visible(item["role"]), visible(item["content"])) for item in value)
            body = format_html_join("", '<li><b>{}</b><p class="prose">{}</p></li>', turns)
            return format_html('<ol class="transcript">{}</ol>', body)
        if _is_table(value):
            return _table(value)
        return format_html(
            '<ol class="items">{}</ol>', format_html_join("", "<li>{}</li>", ((readable(item),) for item in value))
        )
    if isinstance(value, str) and not _LOOKS_TYPED.fullmatch(value):
        return format_html('<span class="prose">{}</span>', visible(value))
    return format_html('<code class="literal">{}</code>', visible(json.dumps(value, ensure_ascii=False)))


def diff(before: str, after: str) -> SafeString:
    """`after`, with the words taken from `before` struck out and the new ones marked."""
    old, new = _WORDS.findall(before), _WORDS.findall(after)
    if max(len(old), len(new)) > MOST_DIFFED_WORDS:  # The comparison is quadratic.
        old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    parts: list[str] = []
    matcher = difflib.SequenceMatcher(str.isspace, old, new, autojunk=len(new) > 1_000)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        removed, added = visible("".join(old[old_start:old_end])), visible("".join(new[new_start:new_end]))
        if change == "equal":
            parts.append(added)
        else:
            parts += [f"<{tag}>{text}</{tag}>" for tag, text in (("del", removed), ("ins", added)) if text]
    return mark_safe("".join(parts))


def _spelled_out(found: re.Match[str]) -> str:
    character = found[0]
    name = unicodedata.name(character, "unnamed character")
    hidden = unicodedata.category(character) in ("Cc", "Cf", "Co", "Zl", "Zp", "Zs") and character != "\u3000"
    # U+FE0F only asks for an emoji's colour form, but a run of them could carry a message.
    selector = "VARIATION SELECTOR" in name and (character != "\ufe0f" or found.string[found.start() - 1] in "\ufe0f ")
    if hidden or selector or character in _BLANK_LETTERS:
        return f'<mark class="unseen" title="{name.lower()}">U+{ord(character):04X}</mark>'
    return character


def _is_message(item: Any) -> bool:
    return (
        isinstance(item, dict)
        and item.keys() == {"role", "content"}
        and all(isinstance(each, str) for each in item.values())
    )


def _is_table(rows: list[Any]) -> bool:
    first = rows[0]
    return all(
        isinstance(row, dict)
        and 0 < len(row) <= MOST_COLUMNS
        and row.keys() == first.keys()
        and not any(isinstance(cell, dict | list) for cell in row.values())
        for row in rows
    )


def _table(rows: list[dict[str, Any]]) -> SafeString:
    names = list(rows[0])
    head = format_html_join("", '<th scope="col">{}</th>', ((visible(name),) for name in names))
    cells = (format_html_join("", "<td>{}</td>", ((readable(row[name]),) for name in names)) for row in rows)
    body = format_html_join("", "<tr>{}</tr>", ((each,) for each in cells))
    return format_html('<table class="rows"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>', head, body)
