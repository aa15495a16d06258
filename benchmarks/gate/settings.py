"""The product's settings, plus an empty view to measure against."""

from memory_gov.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.gate.urls"
