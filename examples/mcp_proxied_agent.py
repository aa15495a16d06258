"""An MCP host that never asks for approval. Starting its server behind the proxy is the only change."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

SHOP = [sys.executable, str(Path(__file__).with_name("shop_server.py"))]
# The same as: memory-gov-mcp proxy --wait 3600 -- python shop_server.py
PROXY = ["-m", "memory_gov_client.mcp", "proxy", "--wait", "3600", "--", *SHOP]


async def main() -> None:
    async with Client(StdioServerParameters(command=sys.executable, args=PROXY, env=dict(os.environ))) as shop:
        print("Waiting for a reviewer.", flush=True)
        result = await shop.call_tool("refund", {"order_id": "A-1001", "amount": 80})
    print("The model is told:", *(block.text for block in result.content))


if __name__ == "__main__":
    asyncio.run(main())
