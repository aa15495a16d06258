import os
import shutil
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from memory_gov.access.management.base import ProjectCommand
from memory_gov.access.models import Project
from memory_gov.access.services.projects import project_for_command
from reviews.learning.exporting import lessons_as_markdown
from reviews.learning.management.output import use_utf8
from reviews.learning.rules.export import with_block
from reviews.learning.rules.rule import UnreadableFile


class Command(ProjectCommand):
    help = "Print the ratified lessons as Markdown, or write them into a marked block of a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--into", metavar="FILE", type=Path, help="such as AGENTS.md; the rest of it is untouched")
        parser.add_argument("--group", help="only the lessons of this group")

    def handle(self, *args: Any, **options: Any) -> None:
        use_utf8(self.stdout)
        slug, path = options["project"], options["into"]
        if path and not Project.objects.filter(slug__iexact=slug.strip()).exists():
            raise CommandError(f"There is no project “{slug}”, so {path} was left as it is.")
        markdown = lessons_as_markdown(project_for_command(slug), group=options["group"], level=2 if path else 1)
        if not markdown:
            self.stderr.write("There are no ratified lessons yet.")
        if not path:
            self.stdout.write(markdown, ending="")
            return
        try:
            changed = _write_block(path.resolve(), markdown)  # CLAUDE.md is often a link to AGENTS.md.
        except OSError as error:
            raise CommandError(f"{path}: {error.strerror}.") from None
        except UnreadableFile as error:
            raise CommandError(f"{path}: {error}") from None
        self.stdout.write(f"{path} was updated." if changed else f"{path} is up to date.")


def _write_block(path: Path, markdown: str) -> bool:
    if not path.exists():
        path.write_bytes(with_block(b"", markdown))
        return True
    original = path.read_bytes()
    if (updated := with_block(original, markdown)) == original:
        return False
    # Swapped in whole, so that a full disk cannot leave half of someone's file.
    with tempfile.TemporaryDirectory(dir=path.parent) as directory:
        draft = Path(directory) / path.name
        with draft.open("wb") as file:
            file.write(updated)
            file.flush()
            os.fsync(file.fileno())
        shutil.copymode(path, draft)
        draft.replace(path)
    return True
