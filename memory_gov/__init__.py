"""memory-gov: where people decide what AI agents may remember and do."""
