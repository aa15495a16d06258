import os
import select
import sys
from typing import Any

from django.db import connection
from django_q.cluster import Cluster

from memory_gov.core.commands import ProductCommand


class Command(ProductCommand):
    help = "Work through the task queue until standard input closes. `serve` runs this by itself."
    migrates = False
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        connection.close()  # A connection must not cross a fork.
        cluster = Cluster()
        cluster.start()
        while cluster.sentinel.is_alive():
            if select.select([sys.stdin], [], [], 1)[0] and not os.read(sys.stdin.fileno(), 1024):
                cluster.stop()
