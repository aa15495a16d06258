import io

import pytest
from django.core.management import call_command


@pytest.fixture
def command(db):
    """`command("backup", path)` runs it in process, and returns what it printed."""

    def run(*arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output, stderr=output)
        return output.getvalue()

    return run
