"""Several notices as one message for people, so that an import of 200 rules is not 200 e-mails."""

import html
import unicodedata
from typing import Any

from django.urls import reverse
from django.utils.text import Truncator

from memory_gov.core.links import absolute_url
from memory_gov.core.text import one_line
from memory_gov.notify.notices import Notice

MOST_LISTED = 10
# Slack needs only & < > escaped. Its look-alikes also read Markdown links and @mentions in the same text.
_DEFUSED = str.maketrans({"[": "(", "]": ")", "|": "¦", "`": "'", "@": "＠"})


def for_slack(notices: list[Notice]) -> dict[str, Any]:
    def escaped(text: str) -> str:
        return html.escape(_plain(text).translate(_DEFUSED), quote=False)

    project = notices[0].project
    lines = [f"<{url}|{escaped(text)}>" for text, url in _items(notices)]
    return {"text": "\n".join([escaped(project.name), *lines]), "unfurl_links": False, "unfurl_media": False}


def for_mail(notices: list[Notice]) -> tuple[str, str]:
    """The subject and the body."""
    project, items = notices[0].project, _items(notices)
    more = f", and {len(notices) - 1} more" if len(notices) > 1 else ""
    subject = _plain(f"[{project.name}] {Truncator(items[0][0]).chars(120)}{more}")
    choices = absolute_url(reverse("notifications", args=[project.slug]))
    footer = f"-- \nOpening a link rules on nothing.\nChange or stop these messages: {choices}\n"
    return subject, "\n\n".join([*(f"{_plain(text)}\n{url}" for text, url in items), footer])


def _items(notices: list[Notice]) -> list[tuple[str, str]]:
    # What is rare and urgent must not be cut in favour of routine proposals.
    urgency = {"stop.engaged": 0, "stop.released": 0, "proposal.escalated": 1, "proposal.created": 3}
    listed = sorted(notices, key=lambda notice: urgency.get(notice.event.verb, 2))[:MOST_LISTED]
    items = [(notice.line, notice.url) for notice in listed]
    if rest := len(notices) - len(listed):
        items.append((f"And {rest} more", absolute_url(notices[0].project.get_absolute_url())))
    return items


def _plain(text: str) -> str:
    """One line, without the characters that hide text or turn it around."""
    return "".join(each for each in one_line(text) if unicodedata.category(each) not in ("Cc", "Cf"))
