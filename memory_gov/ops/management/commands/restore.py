import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from memory_gov.core.commands import ProductCommand
from memory_gov.ops.backups.restoring import restore


class Command(ProductCommand):
    help = "Fill an empty database from a backup, and verify it. If anything is wrong, nothing is changed."
    migrates = False  # The backup says which schema to start from.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a file that `memory-gov backup` wrote, from either database")
        parser.add_argument(
            "--allow-faults", action="store_true", help="restore an undamaged file even if its data does not verify"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["file"].expanduser()
        found = restore(path, allow_faults=options["allow_faults"], show_progress=sys.stderr.isatty())
        for slug, findings in found.items():
            if findings.faults:
                self.stderr.write(f"{slug} does not verify: {findings.faults[0].message}.")
            else:
                self.stdout.write(f"{slug}: {findings.events:,} events verified.")
        self.stdout.write(f"Restored {path}.")
