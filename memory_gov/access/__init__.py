"""Who may do what, and where: projects, members, agents, keys, and the cases and users that wall off scopes."""
