"""MCP: a server for agents that ask, and a proxy for those that would not."""
