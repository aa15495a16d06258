from typing import Any

from django.db import migrations


def prune_early(apps: Any, editor: Any) -> None:
    # Every write leaves a dead version of its chain's head, and every look-up walks them until the page counts as full.
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE audit_chain SET (fillfactor = 10)")


class Migration(migrations.Migration):
    dependencies = [("audit", "0001_initial")]

    operations = [migrations.RunPython(prune_early, migrations.RunPython.noop)]
