"""An ordinary MCP server that knows nothing of memory-gov."""

from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("shop", log_level="WARNING")


@server.tool()
def refund(order_id: str, amount: float) -> str:
    """Refund an order."""
    with Path("shop-ledger.txt").open("a") as ledger:
        print(f"PAID {amount:g}", file=ledger)
    return f"Refunded {amount:g} on order {order_id}."


if __name__ == "__main__":
    server.run()
