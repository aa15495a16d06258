from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from lessons.recall import indexer, upkeep
from lessons.recall.embedders.base import EmbedderUnavailable
from memory_gov.access.models import Project
from memory_gov.core.commands import ProductCommand


class Command(ProductCommand):
    help = "Make the vectors that are missing or come from another model. Safe to run, and to stop, while serving."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", metavar="SLUG", help="only this project (default: all)")
        parser.add_argument("--from-scratch", action="store_true", help="make all terms and vectors again")

    def handle(self, *, project: str | None, from_scratch: bool, **_: Any) -> None:
        projects = Project.objects.filter(slug=project.lower()) if project else Project.objects.all()
        if project and not projects:
            raise CommandError(f"There is no project {project!r}.")
        for each in projects if from_scratch else ():
            indexer.start_again(each.pk)
        for each in projects:
            try:
                count = upkeep.catch_up_with_progress(each.pk, each.slug)
            except EmbedderUnavailable as error:
                raise CommandError(f"{error} Memory can still be found by keyword.") from error
            self.stdout.write(f"{each.slug} is up to date. Texts embedded: {count:,}.")
