"""Finding the memory that answers a query. `docs/recall.md` describes how."""
