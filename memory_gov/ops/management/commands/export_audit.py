from argparse import ArgumentParser
from typing import Any

from memory_gov.access.services.projects import DEFAULT_SLUG
from memory_gov.core.commands import ProductCommand
from memory_gov.ops.exports.events import FORMATS
from memory_gov.ops.management.output import add_output_arguments, chosen_format, write_out
from memory_gov.ops.management.projects import existing_project


class Command(ProductCommand):
    help = "Write a project's audit chain: JSON Lines to verify, or CSV for a spreadsheet."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", default=DEFAULT_SLUG, metavar="SLUG", help="(default: %(default)s)")
        add_output_arguments(parser, list(FORMATS))

    def handle(self, *args: Any, **options: Any) -> None:
        lines = FORMATS[chosen_format(options, list(FORMATS))]
        write_out(lines(existing_project(options["project"])), options["output"], self.stdout)
