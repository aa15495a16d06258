"""Each release's stored data opens, verifies and still binds."""

import io
import json
import tomllib
from datetime import datetime, timedelta
from pathlib import Path

import pytest
import time_machine
from django.apps import apps
from django.core.management import call_command

from memory_gov.access.actors import Actor
from memory_gov.access.models import Key, User
from memory_gov.ops.backups import archive, schema
from memory_gov.ops.backups.saving import LEFT_OUT
from reviews.models import Proposal
from reviews.services.voting import Ballot, cast_vote
from tests.support.audit import assert_verifies
from tests.support.world import Api, ok

HERE = Path(__file__).parent
CURRENT = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]["version"]
RELEASES = sorted(path.stem for path in HERE.glob("*.json"))
REMAKE = "If this version is not released yet, run `python -m tests.samples.make`."


def facts_of(release):
    return json.loads((HERE / f"{release}.json").read_text(encoding="utf-8"))


def test_this_releases_sample_has_todays_columns_and_rows_in_each_of_its_own_tables(db):
    tables = [entry for entry in archive.entries(HERE / f"{CURRENT}.backup.gz") if isinstance(entry, dict)]
    stored = {table["table"]: set(table["columns"]) for table in tables}
    today = {
        label: {field.attname for field in model._meta.fields}
        for label, model in schema.models_at(schema.applied()).items()
        if apps.get_model(label).__module__.startswith(("memory_gov", "reviews", "lessons"))
        and not (label.startswith(LEFT_OUT) or model._meta.auto_created)
    }
    assert {label: stored.get(label) for label in today} == today, REMAKE
    assert today.keys() - facts_of(CURRENT)["rows"].keys() == set(), "tests.support.history must fill these."


@pytest.mark.parametrize("release", RELEASES)
def test_a_releases_data_opens_and_still_binds(transactional_db, tmp_path, release):
    facts, said = facts_of(release), io.StringIO()
    checkpoint = facts["checkpoint"]
    (tmp_path / "checkpoint").write_text(json.dumps(checkpoint))
    call_command("restore", HERE / f"{release}.backup.gz", stdout=said)
    call_command(
        "verify_audit", checkpoint=[tmp_path / "checkpoint"], public_key=[checkpoint["public_key"]], stdout=said
    )
    assert f"Checkpoints vouch for the first {checkpoint['seq']:,}." in said.getvalue()

    with time_machine.travel(datetime.fromisoformat(checkpoint["at"]) + timedelta(days=1)):
        agent = Api(Key.objects.get(secret_hash=Key.hash_of(facts["key"])), facts["key"])
        assert {agent.ask(**call)["verdict"]: call for call in facts["calls"].values()} == facts["calls"]
        assert agent.ask(**facts["erased_call"])["verdict"] == "deny"
        hits = ok(agent.post("/search", query=facts["note"], user_id=facts["user_id"]))["items"]
        assert hits[0]["content"] == facts["note"]
        assert facts["note"] in agent.brief(user_id=facts["user_id"])["text"]
        reviewer = Actor(member=User.objects.get(username="reviewer"))
        cast_vote(Proposal.objects.get(pk=facts["pending"]), Ballot("reject", "Too late."), by=reviewer)
        call_command("erase", "--user-id", facts["user_id"], "--as", "admin", "--project", "acme", stdout=said)
    assert_verifies()
