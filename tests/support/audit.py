"""Checking the audit, and changing rows behind its back."""

from django.db import connection

from memory_gov.access.models import Project
from memory_gov.audit import triggers
from memory_gov.ops.verify import verify_project


def faults(project):
    return [fault.message for fault in verify_project(project).faults]


def assert_verifies(*projects):
    """The chain is whole and today's rows are what it says, in these projects or else in all."""
    projects = projects or list(Project.objects.all())
    assert projects, "There is no project to verify."
    found = [f"{project.slug}: {fault}" for project in projects for fault in faults(project)]
    assert not found, "\n".join(found)


def drop_triggers():
    """As the database's owner could. Rolling the test back restores them."""
    connection.check_constraints()  # PostgreSQL does not alter a table whose deferred checks are waiting.
    triggers.before_migrating(plan=[True])
