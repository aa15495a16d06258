from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError
from tqdm import tqdm

from memory_gov.access.models import Project
from memory_gov.audit.verification import BrokenChain, verified_events
from memory_gov.core.commands import ProductCommand


class Command(ProductCommand):
    help = "Check every project's audit chain. Exits 1, naming the first bad event, if one is broken."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", metavar="SLUG", help="only this project")

    def handle(self, *args: Any, **options: Any) -> None:
        projects = Project.objects.select_related("chain")
        if options["project"] and not (projects := projects.filter(slug=options["project"])):
            raise CommandError(f"There is no project {options['project']}.")
        for project in projects:
            try:
                count = sum(1 for _ in tqdm(verified_events(project.chain), total=project.chain.seq, disable=None))
            except BrokenChain as broken:
                raise CommandError(f"{project.slug}: {broken}.") from None
            self.stdout.write(f"{project.slug}: {count:,} events verified.")
