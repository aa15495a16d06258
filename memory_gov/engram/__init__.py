"""The protocol of Weaviate's Engram service, under /v1, as the `weaviate-engram` package speaks it."""
