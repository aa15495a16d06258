"""Serves an MCP server on stdio or on streamable HTTP."""

import hmac
from typing import Any

import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.mcpserver import MCPServer
from mcp.server.stdio import stdio_server
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send


async def serve_stdio(server: Server[Any] | MCPServer) -> None:
    if isinstance(server, MCPServer):
        await server.run_stdio_async()
        return
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


async def serve_http(server: Server[Any] | MCPServer, host: str, port: int, token: str | None) -> None:
    app: ASGIApp = server.streamable_http_app(host=host)
    config = uvicorn.Config(_behind(token, app) if token else app, host=host, port=port, log_level="warning")
    await uvicorn.Server(config).serve()


def _behind(token: str, app: ASGIApp) -> ASGIApp:
    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = dict(scope.get("headers", ())).get(b"authorization", b"").partition(b" ")
        if scope["type"] == "lifespan" or (scheme.lower() == b"bearer" and hmac.compare_digest(given, token.encode())):
            await app(scope, receive, send)
        else:
            refusal = PlainTextResponse("Send the bearer token.", 401, headers={"WWW-Authenticate": "Bearer"})
            await refusal(scope, receive, send)

    return checked
