"""What a person does at the sign-in pages."""

import base64
import hashlib
import hmac
import re
import time

from django.test import Client

PASSWORD = "oak and brace 44"
NEW_PASSWORD = "elm and cable 17"


def sign_in(name="dana", password=PASSWORD, **options):
    client = Client(**options)
    client.page = client.post("/accounts/login/", {"login": name, "password": password}, follow=True)
    return client


def is_signed_in(client):
    return client.get("/accounts/").status_code == 200


def confirm(client):
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    return client


def link_in(text):
    return re.search(r"https?://[^/\s]+(/[^\s<]+)", text)[1]


def choose_password(link, password=NEW_PASSWORD):
    client = Client()
    form = client.get(link, follow=True)
    return client.post(form.request["PATH_INFO"], {"password1": password, "password2": password}, follow=True)


def totp(secret, steps_ahead=0):
    """RFC 6238, as an authenticator app computes it."""
    counter = int(time.time()) // 30 + steps_ahead
    digest = hmac.new(base64.b32decode(secret), counter.to_bytes(8, "big"), hashlib.sha1).digest()
    start = digest[-1] & 15
    return f"{(int.from_bytes(digest[start : start + 4], 'big') & 0x7FFFFFFF) % 10**6:06d}"


def turn_on_second_factor(client):
    """The app's secret and the recovery codes."""
    secret = confirm(client).get("/accounts/2fa/totp/activate/").context["form"].secret
    page = client.post("/accounts/2fa/totp/activate/", {"code": totp(secret)}, follow=True)
    return secret, page.context["unused_codes"]
