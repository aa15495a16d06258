"""Plumbing with no tables of its own. Everything may import it; it imports nothing of the product."""
