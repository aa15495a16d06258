import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from memory_gov.access.models import Project
from memory_gov.audit import triggers
from memory_gov.core.commands import ProductCommand
from memory_gov.ops.checkpoints import Checkpoint, public_key, read_checkpoints
from memory_gov.ops.management.projects import chosen_projects
from memory_gov.ops.verify import verify_project


class Command(ProductCommand):
    help = "Check the audit chain, and that today's rows are what it says. Exits 1, naming the first bad event."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", metavar="SLUG", help="only this project (default: all)")
        parser.add_argument(
            "--checkpoint",
            metavar="FILE",
            type=Path,
            action="append",
            default=[],
            help="also require that the chain still holds the checkpoints in this file",
        )
        parser.add_argument(
            "--public-key",
            metavar="HEX",
            action="append",
            default=[],
            help="also trust checkpoints signed by this key, such as the server's before a move",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        trusted = {public_key(), *(key.strip().lower() for key in options["public_key"])}
        signed = [each for path in options["checkpoint"] for each in read_checkpoints(path, trusted_keys=trusted)]
        projects = chosen_projects(options["project"])
        if options["project"] and signed:
            (only,) = projects
            signed = [each for each in signed if each.project == only.slug or each.chain_id == str(only.chain_id)]
            if not signed:
                raise CommandError(f"None of these checkpoints is of the project {only.slug}.")
        problems = [line for project in projects for line in self._verify(project, signed)]
        chains = {str(project.chain_id) for project in projects}
        for slug in sorted({each.project for each in signed if each.chain_id not in chains}):
            problems.append(
                f"{slug}: event 1 is missing: the chain that its checkpoint signed is not in this database."
            )
        if tables := ", ".join(sorted({guard.table for guard in triggers.missing()})):
            problems.append(f"The triggers that protect {tables} are missing. `memory-gov migrate` puts them back.")
        if problems:
            raise CommandError("\n".join(problems))
        if not projects:
            self.stdout.write("There are no projects yet.")

    def _verify(self, project: Project, signed: list[Checkpoint]) -> Iterator[str]:
        own = [each for each in signed if each.chain_id == str(project.chain_id)]
        findings = verify_project(project, own, show_progress=sys.stderr.isatty())
        yield from (f"{project.slug}: {fault.message}." for fault in findings.faults)
        if more := findings.fault_count - len(findings.faults):
            yield f"{project.slug}: and {more:,} more."
        if not findings.fault_count:
            line = f"{project.slug}: {findings.events:,} events verified, and {findings.rows:,} rows agree with them."
            if own:
                line += f" Checkpoints vouch for the first {max(each.seq for each in own):,}."
            elif signed:
                line += " No checkpoint was given for it."
            self.stdout.write(line)
