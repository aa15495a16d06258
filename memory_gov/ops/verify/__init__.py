"""Checking that a chain is whole, and that today's rows are what it says."""

from memory_gov.ops.verify.faults import Fault
from memory_gov.ops.verify.projects import Findings, verify_project

__all__ = ["Fault", "Findings", "verify_project"]
