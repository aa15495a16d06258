from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from memory_gov.access.actors import SHELL
from memory_gov.access.management.base import ProjectCommand
from memory_gov.access.services import keys
from memory_gov.access.services.members import member_named
from memory_gov.access.services.projects import project_for_command


class Command(ProjectCommand):
    help = "Make a key, and print it as the last line of standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the agent's name, or a label for a delegate key")
        parser.add_argument("--delegate", metavar="MEMBER", help="make a key that rules with this member's rights")
        parser.add_argument("--ratify", action="store_true", help="let the delegate key ratify lessons")
        parser.add_argument("--case", help="bind an agent key to this case")
        parser.add_argument("--user-id", help="bind an agent key to this user")
        parser.add_argument("--days", type=int, help="expire after this many days")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["ratify"] and not options["delegate"]:
            raise CommandError("--ratify needs --delegate: an agent key can never ratify.")
        if options["delegate"] and (options["case"] or options["user_id"]):
            raise CommandError("Only an agent key can be bound to a case or a user.")
        if options["days"] is not None and not 1 <= options["days"] <= 3650:
            raise CommandError("--days must be from 1 to 3650.")
        project = project_for_command(options["project"])
        shared = {
            "name": options["name"],
            "expires_at": options["days"] and timezone.now() + timedelta(options["days"]),
            "by": SHELL,
        }
        if options["delegate"]:
            member = member_named(project, options["delegate"])
            key, secret = keys.create_delegate_key(project, member=member, may_ratify=options["ratify"], **shared)
        else:
            key, secret = keys.create_agent_key(project, case=options["case"], user_id=options["user_id"], **shared)
        self.stdout.write(f"The key for {key.name} in the project {project.slug}. It is not shown again:\n{secret}")
