"""Flags that the commands share."""

import argparse


def add_scope_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--case", help="the case that every call belongs to (default: MEMORY_GOV_CASE)")
    parser.add_argument("--user-id", help="the case's user (default: MEMORY_GOV_USER_ID)")


def seconds(text: str) -> float:
    value = float(text)
    if not 0 <= value <= 86_400:
        raise argparse.ArgumentTypeError("must be from 0 to 86400 seconds")
    return value
