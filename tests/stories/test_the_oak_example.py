import os
import subprocess
import sys

from tests.support.server import ROOT


def test_the_example_is_rejected_files_its_assessment_and_cuts_once(world, server):
    env = os.environ | {"MEMORY_GOV_URL": server.url, "MEMORY_GOV_KEY": world.agent.secret}
    command = [sys.executable, "-u", ROOT / "examples/oak.py"]
    rulings, said = ["reject", "approve", "approve"], ""
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as agent:
        for line in agent.stdout:
            said += line
            if "/proposals/" in line:
                world.rule(line.split("/")[-2], rulings.pop(0), "Assess a cable brace first.")
    assert (agent.returncode, rulings) == (0, [])
    assert said.index("rejected it: Assess a cable brace first.") < said.index("Sending the crew")

    again = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    assert "already allowed once" in again
    assert "Sending the crew" not in again
