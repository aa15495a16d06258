from argparse import ArgumentParser
from typing import Any

from memory_gov.access.actors import SHELL
from memory_gov.access.services import keys
from memory_gov.core.commands import ProductCommand


class Command(ProductCommand):
    help = "Stop a key from working, at once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("prefix", help="the key's first ten characters, as the Keys page shows them")

    def handle(self, *args: Any, **options: Any) -> None:
        key = keys.key_with_prefix(options["prefix"])
        keys.revoke_key(key, by=SHELL)
        self.stdout.write(f"Revoked {key} in the project {key.project.slug}.")
