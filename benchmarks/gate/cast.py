"""Migrates the database, and adds an agent and a reviewer with their keys."""

import json

import django

django.setup()

from django.conf import settings  # noqa: E402
from django.core.management import call_command  # noqa: E402

from memory_gov.access.actors import SHELL  # noqa: E402
from memory_gov.access.services import keys, members, projects  # noqa: E402

call_command("migrate", verbosity=0)
project = projects.create_project(slug="bench", by=SHELL)
member = members.add_member(project, name="reviewer", roles=["reviewer", "admin"], by=SHELL)
secrets = {
    "agent": keys.create_agent_key(project, name="agent", by=SHELL)[1],
    "member": keys.create_delegate_key(project, name="desk", member=member, by=SHELL)[1],
}
(settings.DATA_DIR / "keys.json").write_text(json.dumps(secrets))
