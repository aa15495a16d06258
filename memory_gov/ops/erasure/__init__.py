"""Taking personal text out of every table, while the chain still verifies."""
