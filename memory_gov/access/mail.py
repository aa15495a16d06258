"""Invitations and password resets by e-mail."""

import logging
from typing import Any

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

from memory_gov.access.models import User

logger = logging.getLogger(__name__)


def can_send() -> bool:
    return getattr(settings, "MAIL_IS_SET_UP", False)


def send_link(user: User, subject: str, template: str, **context: Any) -> bool:
    """Whether the mail server took it. Sent at once: a queue would have to store the link, which is a secret."""
    if not (user.email and can_send()):
        return False
    body = render_to_string(f"access/mail/{template}.txt", {"member": user, **context})
    try:
        send_mail(subject, body, None, [user.email])
    except OSError as error:  # smtplib's errors are among them.
        logger.error("The %s mail for %s could not be sent: %s", template, user, error)
        return False
    return True
