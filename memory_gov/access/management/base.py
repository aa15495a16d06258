from typing import Any

from django.core.management.base import CommandParser

from memory_gov.access.services.projects import DEFAULT_SLUG
from memory_gov.core.commands import ProductCommand


class ProjectCommand(ProductCommand):
    """A command that takes `--project`. Look it up with `project_for_command(options["project"])`."""

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument(
            "--project", default=DEFAULT_SLUG, metavar="SLUG", help="made on first use (default: %(default)s)"
        )
        return parser
