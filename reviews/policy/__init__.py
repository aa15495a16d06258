"""How much review a proposal needs, and which calls need none."""
