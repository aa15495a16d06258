"""The hash-chained record of every state change, and the database guards that keep history from being rewritten."""
