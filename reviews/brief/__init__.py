"""What an agent reads at start or resume."""
