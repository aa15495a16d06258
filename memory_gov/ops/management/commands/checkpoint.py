from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from memory_gov.core.commands import ProductCommand
from memory_gov.ops.checkpoints import checkpoint_of
from memory_gov.ops.management.projects import chosen_projects


class Command(ProductCommand):
    help = "Print a signed checkpoint of each audit chain, one a line. Keep them on another machine."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", metavar="SLUG", help="only this project (default: all)")

    def handle(self, *args: Any, **options: Any) -> None:
        projects = chosen_projects(options["project"])
        if not projects:
            raise CommandError("There are no projects yet, so there is no chain to sign.")
        for project in projects:
            self.stdout.write(checkpoint_of(project).line)
