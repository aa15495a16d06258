"""Write this release's sample, which every later release must open.

    python -m tests.samples.make

Run it whenever the migrations of an unreleased version change. Never replace the sample of a released one.
"""

import json
import os
import tomllib
from dataclasses import asdict
from pathlib import Path
from unittest import mock

import django

HERE = Path(__file__).parent
KEY = f"mga_{'0' * 64}"


def main():
    os.environ.update(DJANGO_SETTINGS_MODULE="tests.settings", TEST_DATABASE_URL="")  # A throwaway SQLite file.
    django.setup()

    from django.core.management import call_command
    from django.test.utils import setup_test_environment

    from memory_gov.ops.backups.saving import back_up
    from memory_gov.ops.checkpoints import checkpoint_of
    from memory_gov.ops.erasure.erasing import erase
    from memory_gov.ops.erasure.retention import Retention, set_retention
    from tests.support import history
    from tests.support.audit import assert_verifies
    from tests.support.world import World

    setup_test_environment()
    call_command("migrate", verbosity=0)
    world = World()
    with mock.patch("secrets.token_hex", return_value=KEY.removeprefix("mga_")):
        world.agent = world.agent_key("agent")
    kept, gone = history.serve(world, "zoë"), history.serve(world, "gone")
    history.run_the_project(world)
    erase(gone.user, by=world.admin)
    set_retention(world.project, Retention(note_days=30), by=world.admin)
    assert_verifies()

    version = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    counts = back_up(HERE / f"{version}.backup.gz")
    facts = {
        "checkpoint": asdict(checkpoint_of(world.project)),
        "rows": counts,
        "key": KEY,
        "user_id": kept.user_id,
        "note": kept.user_note.current.content,
        "calls": {"deny": kept.blocked_call, "allow": kept.approved_call},
        "erased_call": gone.approved_call,
        "pending": str(kept.pending.pk),
    }
    (HERE / f"{version}.json").write_text(json.dumps(facts, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    print(f"Wrote the sample of {version}: {counts.total():,} rows of {len(counts)} tables.")


if __name__ == "__main__":
    main()
