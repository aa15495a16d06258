"""The base of every `memory-gov` command."""

import io
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from memory_gov.core.errors import Refusal


class ProductCommand(BaseCommand):
    """Sets up or upgrades the database first, and reports a refusal as one line."""

    migrates = True

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.migrates and unapplied_migrations():
                call_command("migrate", interactive=False, verbosity=0, stdout=io.StringIO())
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from refusal
        except OperationalError as error:
            raise CommandError(f"The database is not available: {error}") from error


def unapplied_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
