"""An MCP host that asks before it acts, as a model does with the tools of `memory-gov-mcp serve`."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

# The same as: memory-gov-mcp serve
SERVE = ["-m", "memory_gov_client.mcp", "serve"]


async def main() -> None:
    request = {"tool": "refund", "args": {"order_id": "A-1001", "amount": 80}, "reason": "It arrived broken."}
    async with Client(StdioServerParameters(command=sys.executable, args=SERVE, env=dict(os.environ))) as gov:
        print("Waiting for a reviewer.", flush=True)
        decision = {"verdict": "wait"}
        while decision["verdict"] == "wait":
            result = await gov.call_tool("request_approval", request)
            if result.is_error:
                sys.exit(result.content[0].text)
            decision = result.structured_content
        if decision["verdict"] == "allow":
            print(f"PAID {decision['args']['amount']:g}")
            await gov.call_tool("report_result", {"proposal_id": decision["proposal_id"], "ok": True})
    print("The model is told:", decision["message"])


if __name__ == "__main__":
    asyncio.run(main())
