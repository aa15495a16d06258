from argparse import ArgumentParser
from typing import Any

from memory_gov.access.actors import SHELL
from memory_gov.access.models import User
from memory_gov.accounts import services
from memory_gov.core.commands import ProductCommand
from memory_gov.core.errors import NotFound
from memory_gov.core.links import absolute_url
from memory_gov.core.transactions import writing


class Command(ProductCommand):
    help = "End a member's password and sessions, and print a one-time link to choose a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--second-factor", action="store_true", help="also turn off their second factor")

    def handle(self, *args: Any, **options: Any) -> None:
        user = User.objects.filter(username__iexact=options["name"].strip()).first()
        if user is None:
            raise NotFound(f"There is no account named {options['name']}.")
        with writing():
            if options["second_factor"]:
                services.remove_second_factor(user, by=SHELL)
            path = services.reset(user, by=SHELL)
        self.stdout.write(f"{user} chooses a new password at this link, which works once:\n{absolute_url(path)}")
