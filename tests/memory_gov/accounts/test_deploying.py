import os
import subprocess
import sys

import pytest
from django.test import Client

from tests.support.server import MANAGE, ROOT


@pytest.fixture
def https(settings, db):
    settings.SECURE_SSL_REDIRECT, settings.SECURE_SSL_HOST = True, "gov.example.com"


def test_djangos_deployment_checks_pass_with_an_https_address():
    env = {**os.environ, "MEMORY_GOV_URL": "https://gov.example.com"}
    done = subprocess.run([*MANAGE, "check", "--deploy"], env=env, capture_output=True, text=True)
    assert "no issues (0 silenced)" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"OIDC_ISSUER": "https://id.example.com"}, "MEMORY_GOV_OIDC_CLIENT_ID"),
        ({"OIDC_ISSUER": "http://id.example.com", "OIDC_CLIENT_ID": "a", "OIDC_CLIENT_SECRET": "b"}, "https://"),
        ({"TRUSTED_PROXIES": "proxy.example.com"}, "MEMORY_GOV_TRUSTED_PROXIES"),
        ({"LOG_FORMAT": "xml"}, "MEMORY_GOV_LOG_FORMAT"),
        ({"METRICS_TOKEN": "short"}, "16 characters"),
    ],
)
def test_a_bad_setting_is_named(variables, named):
    env = os.environ | {f"MEMORY_GOV_{name}": value for name, value in variables.items()}
    command = [sys.executable, "-c", "import memory_gov.settings"]
    done = subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True)
    assert named in done.stderr.splitlines()[-1]


def test_pages_move_to_https_but_probes_and_local_agents_stay(world, https):
    assert Client().get("/accounts/login/")["Location"] == "https://gov.example.com/accounts/login/"
    assert Client().get("/accounts/login/", secure=True).status_code == 200
    assert Client().get("/readyz").status_code == 200
    assert world.agent.ask()["verdict"] == "wait"


def test_a_proxy_that_is_not_trusted_gets_an_explanation_and_not_a_loop(https):
    response = Client().get("/", headers={"X-Forwarded-Proto": "https"}, REMOTE_ADDR="10.0.0.7")
    assert response.status_code == 400
    assert "10.0.0.7 is not listed in MEMORY_GOV_TRUSTED_PROXIES" in response.text


@pytest.mark.parametrize("path", ["/p/acme/keys/", "/admin/", "/api/v1/docs", "/accounts/", "/nothing"])
def test_every_kind_of_page_has_the_strict_policy(world, path):
    policy = world.browser(world.admin).get(path)["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "form-action 'self'" in policy
    assert "unsafe" not in policy
