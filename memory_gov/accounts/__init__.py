"""Signing in, on django-allauth: passwords, lock-outs, second factors and OpenID Connect."""
