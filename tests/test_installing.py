"""The wheel, away from the checkout, with the commands that the README gives."""

import os
import re
import subprocess
import sys

import httpx
import pytest
from django.core.management import call_command

from tests.support.server import ROOT, Server


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    install = [sys.executable, "-m", "installer", "--prefix", folder, *folder.glob("*.whl")]
    subprocess.run([*install, "--no-compile-bytecode"], check=True)
    return folder


@pytest.mark.server
def test_the_wheel_runs_the_loop_from_an_empty_folder(installed, tmp_path):
    (packages,) = {path.parent.parent for path in installed.rglob("memory_gov/cli.py")}
    env = os.environ | {"PYTHONPATH": str(packages), "MEMORY_GOV_DATA": str(tmp_path / "data"), "DATABASE_URL": ""}
    (program,) = installed.rglob("bin/memory-gov")

    def run(*arguments):
        return subprocess.run([program, *arguments], env=env, cwd=tmp_path, check=True, capture_output=True, text=True)

    where = run("shell", "--verbosity=0", "--command", "from django.conf import settings; print(settings.TEMPLATES)")
    assert str(packages) in where.stdout
    with Server(env=env, command=[program], cwd=tmp_path) as server, httpx.Client(trust_env=False) as browser:
        page = browser.get(re.search(r"http\S+/setup/\S+", server.output)[0])
        assets = re.findall(r'"(/static/[^"#]+)', page.text)
        assert assets
        assert {browser.get(server.url + asset).status_code for asset in assets} == {200}

        run("add_member", "ada", "--role", "reviewer")
        agent = server.api(run("create_key", "agent").stdout.split()[-1])
        member = server.api(run("create_key", "desk", "--delegate", "ada").stdout.split()[-1])
        call = {"case": "c", "tool": "refund", "args": {}}
        proposal = agent.post("/gate", json=call).json()["proposal_id"]
        member.post(f"/proposals/{proposal}/votes", json={"outcome": "approve"}).raise_for_status()
        assert [agent.post("/gate", json=call).json()["verdict"] for _ in range(2)] == ["allow", "spent"]
    run("verify_audit")


def test_the_migrations_are_those_of_the_models(db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)
