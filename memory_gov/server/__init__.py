"""The production server: synchronous Django on a thread pool, inside a thin ASGI wrapper that does the waiting."""
