"""Handing an e-mail to the operator's mail server."""

import smtplib
import ssl

from django.conf import settings
from django.core.mail import EmailMessage

from memory_gov.notify.results import Result


def send(address: str, subject: str, body: str) -> Result:
    if not settings.MAIL_IS_SET_UP:
        return Result(False, "Not sent: the operator has not set MEMORY_GOV_SMTP_URL.")
    try:
        EmailMessage(subject, body, to=[address], headers={"Auto-Submitted": "auto-generated"}).send()
    except smtplib.SMTPRecipientsRefused:
        return Result(False, "The mail server refused the address.")
    except smtplib.SMTPAuthenticationError:
        return Result(False, "The mail server refused the user name or password.")
    except smtplib.SMTPNotSupportedError:
        return Result(False, "The mail server does not offer the encryption or sign-in that is asked of it.")
    except smtplib.SMTPResponseException as error:
        return Result(False, f"The mail server answered {error.smtp_code}.")
    except ssl.SSLError:
        return Result(False, "No encrypted connection to the mail server could be made. Check its certificate.")
    except OSError:
        return Result(False, "The mail server could not be reached.")
    return Result(True, "Accepted by the mail server.")
