"""Logs, metrics and the readiness route."""
