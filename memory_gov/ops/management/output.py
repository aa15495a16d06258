"""Where an export goes."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from django.core.management.base import OutputWrapper

from memory_gov.core.errors import Conflict, Invalid


def add_output_arguments(parser: ArgumentParser, formats: Sequence[str]) -> None:
    parser.add_argument("--output", metavar="FILE", type=Path, help="a new file (default: standard output)")
    parser.add_argument(
        "--format", choices=formats, type=str.lower, help=f"(default: as the file's name ends, or else {formats[0]})"
    )


def chosen_format(options: dict[str, Any], formats: Sequence[str]) -> str:
    ending = options["output"].suffix[1:].lower() if options["output"] else ""
    return str(options["format"] or (ending if ending in formats else formats[0]))


def write_out(pieces: Iterable[str], path: Path | None, stdout: OutputWrapper) -> None:
    if path is None:
        if hasattr(stdout, "reconfigure"):  # An export is UTF-8 whatever the terminal's code page.
            stdout.reconfigure(encoding="utf-8", newline="")
        try:
            for piece in pieces:
                stdout.write(piece, ending="")
            stdout.flush()
        except BrokenPipeError:  # As under `| head`. Python would complain again on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    path = path.expanduser()
    try:
        path.touch(mode=0o600, exist_ok=False)
        try:
            with path.open("w", encoding="utf-8", newline="") as file:
                file.writelines(pieces)
        except BaseException:
            path.unlink()  # Half of a chain would verify, and pass for the whole.
            raise
    except FileExistsError:
        raise Conflict(f"{path} already exists, so it was left alone. Name another file.") from None
    except OSError as error:
        raise Invalid(f"{path} cannot be written: {error.strerror}.") from None
