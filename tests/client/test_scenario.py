"""One story through the client and every adapter, with the examples as the agents."""

import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import mcp  # noqa: F401 (it keeps the `sys.stderr` it was imported under, which must outlive any one test)
import pytest

from tests.client.support import ROOT, in_background

AGENTS = ["plain_python", "langgraph_agent", "openai_agent", "pydantic_agent", "mcp_asking_agent", "mcp_proxied_agent"]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_killed_agent_is_told_why_it_was_rejected_and_later_runs_the_correction_once(
    agent, agent_env, gov, reviewer, capfd
):
    example = str(ROOT / "examples" / f"{agent}.py")

    def start_again():
        # A fresh module in this process, which shares nothing with the killed one and has the imports loaded.
        runpy.run_path(example, run_name="__main__")
        return capfd.readouterr().out

    with subprocess.Popen([sys.executable, example], stdout=subprocess.PIPE, text=True) as first:
        try:
            assert first.stdout.readline() == "Waiting for a reviewer.\n"
            assert reviewer.next().args == {"order_id": "A-1001", "amount": 80}
        finally:
            os.kill(first.pid, signal.SIGKILL)
    reviewer.reject("We need a photo of the damage.", until="a photo is filed")

    denied = start_again()
    assert "We need a photo of the damage." in denied
    assert reviewer.pending() == []

    [constraint] = gov.constraints()
    gov.file_evidence(constraint.id, "Photo 7 shows a cracked lid.")
    reviewer.approve()

    correction = in_background(reviewer.correct, amount=50)
    allowed = start_again()
    assert "50" in allowed.partition("The model is told:")[2]
    assert gov.proposal(correction.result().id).execution == "succeeded"

    ledger = Path("shop-ledger.txt")
    everything = denied + allowed + (ledger.read_text() if ledger.exists() else "")
    assert [line for line in everything.splitlines() if line.startswith("PAID")] == ["PAID 50"]
