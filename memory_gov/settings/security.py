"""Sign-in, hosts and the middleware that every request passes."""

from urllib.parse import urlsplit

from memory_gov.settings import environment as env
from memory_gov.settings.base import LISTEN_URL, PUBLIC_URL

ALLOWED_HOSTS = [
    *("localhost", "127.0.0.1", "[::1]"),
    *(host for url in (PUBLIC_URL, LISTEN_URL) if (host := urlsplit(url).hostname)),
    *env.items("MEMORY_GOV_ALLOWED_HOSTS"),
]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https://")
# Cookies ignore ports, so the default names would collide with any other Django site on this host.
SESSION_COOKIE_NAME = "memory_gov_session"

AUTH_USER_MODEL = "access.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "memory_gov.core.middleware.sign_in_whole_page",
    "memory_gov.core.middleware.RefusalMiddleware",
]
