"""Every change to proposals, votes and constraints. Each function checks permission, acts, and records."""
