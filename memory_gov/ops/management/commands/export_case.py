from argparse import ArgumentParser
from typing import Any

from memory_gov.access.actors import SHELL
from memory_gov.access.scopes import find_scope
from memory_gov.access.services.projects import DEFAULT_SLUG
from memory_gov.core.commands import ProductCommand
from memory_gov.core.errors import NotFound
from memory_gov.ops.exports.dossier import as_html, as_json, dossier_of
from memory_gov.ops.management.output import add_output_arguments, chosen_format, write_out
from memory_gov.ops.management.projects import existing_project

FORMATS = {"json": as_json, "html": as_html}


class Command(ProductCommand):
    help = "Write a case's dossier: its proposals, votes, constraints, memory and audit events."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("key", help="the case's key")
        parser.add_argument("--project", default=DEFAULT_SLUG, metavar="SLUG", help="(default: %(default)s)")
        add_output_arguments(parser, list(FORMATS))

    def handle(self, *args: Any, **options: Any) -> None:
        project = existing_project(options["project"])
        case = find_scope(project, by=SHELL, case=options["key"]).case
        if case is None:
            raise NotFound(f"The project {project.slug} has no case {options['key']}.")
        render = FORMATS[chosen_format(options, list(FORMATS))]
        write_out([render(dossier_of(case))], options["output"], self.stdout)
