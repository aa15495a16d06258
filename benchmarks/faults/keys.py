"""Makes a run's project, reviewers and keys in one process, and prints the keys: `keys AGENTS REVIEWERS`."""

import json
import sys

import django
from django.core.management import call_command


def make(agents: int, reviewers: int) -> dict[str, list[str]]:
    from memory_gov.access.actors import SHELL
    from memory_gov.access.services import keys, members, projects

    project = projects.create_project(slug="faults", by=SHELL)
    people = [members.add_member(project, name=f"reviewer-{n}", roles=["reviewer"], by=SHELL) for n in range(reviewers)]
    return {
        "agents": [keys.create_agent_key(project, name=f"agent-{n // 2}", by=SHELL)[1] for n in range(agents)],
        "reviewers": [keys.create_delegate_key(project, name="desk", member=each, by=SHELL)[1] for each in people],
    }


if __name__ == "__main__":
    django.setup()
    call_command("migrate", verbosity=0)
    print(json.dumps(make(*map(int, sys.argv[1:]))))
