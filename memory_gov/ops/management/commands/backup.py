from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from memory_gov.core.commands import ProductCommand
from memory_gov.ops.backups.saving import back_up


class Command(ProductCommand):
    help = "Write every project to one file, as it stands at one moment. The server can go on running."
    migrates = False  # The backup taken before an upgrade must hold the data as it was.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="where to write it; an earlier backup there is replaced")

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["file"].expanduser()
        counts = back_up(path)
        self.stdout.write(
            f"Wrote {path} ({path.stat().st_size:,} bytes). Projects: {counts['access.project']:,}; "
            f"audit events: {counts['audit.event']:,}; rows in all: {counts.total():,}."
        )
