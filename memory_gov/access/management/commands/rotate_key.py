from argparse import ArgumentParser
from typing import Any

from memory_gov.access.actors import SHELL
from memory_gov.access.services import keys
from memory_gov.core.commands import ProductCommand


class Command(ProductCommand):
    help = "Replace a key, and print the new one as the last line of standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("prefix", help="the key's first ten characters, as the Keys page shows them")
        parser.add_argument(
            "--hours", type=int, default=24, help="how long the old key goes on working; 0 revokes it (default: 24)"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        old = keys.key_with_prefix(options["prefix"])
        key, secret = keys.rotate_key(old, hours=options["hours"], by=SHELL)
        self.stdout.write(f"The new key for {key.name}. It is not shown again:\n{secret}")
