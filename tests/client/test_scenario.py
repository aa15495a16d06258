"""One story through the client and every adapter, with the examples as the agents."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.client.support import NO_TRACING, ROOT, in_background

AGENTS = ["plain_python", "langgraph_agent", "openai_agent", "pydantic_agent", "mcp_asking_agent", "mcp_proxied_agent"]


@pytest.fixture
def tracing_env(agent_env, stand_in):
    """The shell of a developer who traces everything. An example must send nothing even there."""
    collector = stand_in(lambda _: (200, {}))
    yield {name: value for name, value in agent_env.items() if name not in NO_TRACING} | {
        "LANGSMITH_TRACING": "true",
        "LANGCHAIN_TRACING_V2": "true",
        "LANGSMITH_ENDPOINT": collector.url,
        "LANGSMITH_API_KEY": "key",
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        # With no key, the OpenAI SDK says on stderr that it had a trace to send.
        "OPENAI_API_KEY": "",
    }
    assert collector.requests == []


@pytest.mark.parametrize("agent", AGENTS)
def test_a_killed_agent_is_told_why_it_was_rejected_and_later_runs_the_correction_once(
    agent, tracing_env, gov, reviewer
):
    command = [sys.executable, str(ROOT / "examples" / f"{agent}.py")]

    def start_again():
        done = subprocess.run(command, env=tracing_env, capture_output=True, text=True, timeout=180)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    with subprocess.Popen(command, env=tracing_env, stdout=subprocess.PIPE, text=True) as first:
        try:
            assert first.stdout.readline() == "Waiting for a reviewer.\n"
            assert reviewer.next().args == {"order_id": "A-1001", "amount": 80}
        finally:
            first.kill()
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
