import ast
import csv
import json
import re
import subprocess
import sys

import pytest
from django.core.management import CommandError

from memory_gov.audit.models import Event
from memory_gov.ops.checkpoints import public_key
from memory_gov.ops.erasure.erasing import erase
from memory_gov.ops.exports import events
from tests.support import history
from tests.support.server import ROOT

ACME = ("--project", "acme")
(PROGRAM,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/audit.md").read_text(encoding="utf-8"), re.DOTALL)


def test_the_documented_program_uses_nothing_of_the_product():
    nodes = list(ast.walk(ast.parse(PROGRAM)))
    names = [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {name.partition(".")[0] for name in names} - sys.stdlib_module_names == {"cryptography"}


def test_an_outsider_can_verify_the_exports_from_the_docs(world, command, tmp_path):
    world.agent = world.agent_key('Zoë "the\\agent" 😀')
    made = history.serve(world, "ännchen")
    history.run_the_project(world)
    erase(made.preference, by=world.admin)
    dossier = command("export_case", made.key, *ACME)
    world.agent.ask(case="after the checkpoint")
    audit = command("export_audit", *ACME)
    checkpoint = json.dumps(json.loads(dossier)["checkpoint"])

    def outsider(key=None, **changed):
        files = {"check.py": PROGRAM, "checkpoint": checkpoint, "audit": audit, "dossier": dossier} | changed
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        arguments = [sys.executable, "-I", "check.py", key or public_key(), "checkpoint", "audit", "dossier"]
        done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
        return done.stderr if done.returncode else f"OK: {done.stdout}"

    seals = Event.objects.filter(case_id=made.case.pk, data__contains='"seal"').count() + 1  # And the user's.
    assert outsider() == f"OK: {json.loads(checkpoint)['seq']} events and {seals} sealed rows verified.\n"
    lines = audit.splitlines(keepends=True)
    assert "was changed" in outsider(audit=audit.replace("proposal.rejected", "proposal.approved"))
    assert "Event 5 is out of place" in outsider(audit="".join(lines[:4] + lines[5:]))
    assert "not the chain that the checkpoint signed" in outsider(audit="".join(lines[:-5]))
    assert "InvalidSignature" in outsider(checkpoint=checkpoint.replace('"acme"', '"other"'))
    assert "InvalidSignature" in outsider(key="ab" * 32)
    assert "The text of" in outsider(dossier=dossier.replace("did not ask", "did ask"))
    assert "The facts of" in outsider(dossier=dossier.replace('"role": "ratifier"', '"role": "admin"'))
    assert "misquotes" in outsider(dossier=dossier.replace('"actor_name": "ratifier"', '"actor_name": "admin"'))


def test_the_audit_holds_every_event_of_its_project_and_no_personal_text(world, other_world, command, monkeypatch):
    monkeypatch.setattr(events, "BATCH", 7)
    history.serve(world, "zanzibar")
    lines, table = command("export_audit", *ACME), command("export_audit", "--format", "CSV", *ACME)
    assert [json.loads(line)["verb"] for line in lines.splitlines()] == world.verbs()
    assert [row["verb"] for row in csv.DictReader(table.splitlines())] == world.verbs()
    assert not re.search("zanzibar|rival", lines + table)


def test_cells_stay_text_in_a_spreadsheet(world, command, tmp_path):
    risky = ["=1+1", "+cmd|' /C calc'!A0", "-2", "@SUM(A1)", "＝1", "007", "1e5", "3/4", "TRUE", "'quoted"]
    harmless = ['a;b,"c"', "Zoë"]
    for number, name in enumerate(risky + harmless):
        world.agent_key(name).ask(case=str(number))
    command("export_audit", "--output", tmp_path / "audit.CSV", *ACME)
    assert (tmp_path / "audit.CSV").read_bytes().startswith(b'\xef\xbb\xbf"chain_id"')
    with (tmp_path / "audit.CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    names = [row["actor_name"] for row in rows if row["verb"] == "proposal.created"]
    assert names == [f"'{name}" for name in risky] + harmless
    assert not [cell for row in rows for cell in row.values() if cell.startswith(("=", "+", "-", "@"))]


def test_a_dossier_tells_its_case_and_no_other(world, command):
    made = history.serve(world, "ann")
    history.serve(world, "zanzibar")
    text, page = (command("export_case", made.key, "--format", form, *ACME) for form in ("json", "html"))
    dossier = json.loads(text)
    refund = dossier["proposals"][0]
    assert (dossier["case"]["key"], dossier["case"]["user_id"]) == (made.key, made.user_id)
    assert (refund["args"]["amount"], refund["final_args"]["amount"]) == (80, 40)
    assert (refund["ruling"]["reviewer"], refund["execution"]["result"]) == ("ratifier", {"paid": "ann"})
    assert dossier["constraints"][0]["tools"] == ["close_account", "delete_account"]
    for words in ("Half for ann.", "ann confirms", "ann lives on Quay Street.", "ann rang twice.", "Kind to ann."):
        assert words in text
        assert words in page
    assert "zanzibar" not in text + page
    assert page.count('href="#proposal-2"') == 3  # Proposed, voted on, rejected.


def test_the_html_dossier_stands_alone_and_keeps_text_as_text(world, command):
    markup = "</style></title><script>alert(1)</script><img src=x>"
    world.rule(world.agent.ask(case=markup, summary=markup, args={markup: markup}), "reject", markup, until=markup)
    page = command("export_case", markup, "--format", "html", *ACME)
    assert "&lt;script&gt;" in page
    assert not re.search(r"<(script|img|link|use)\b|@font-face", page)


def test_an_erased_case_keeps_a_dossier_of_who_did_what(world, command):
    made = history.serve(world, "zanzibar")
    erase(made.user, by=world.admin)
    text = command("export_case", made.key, *ACME)
    assert "zanzibar" not in text
    assert {"proposal.corrected", "user.erased"} <= {event["verb"] for event in json.loads(text)["events"]}


def test_an_export_replaces_no_file_and_leaves_no_half(world, command, tmp_path, monkeypatch):
    path = tmp_path / "audit.jsonl"
    path.write_text("Mine")
    with pytest.raises(CommandError, match="already exists"):
        command("export_audit", "--output", path, *ACME)
    assert path.read_text() == "Mine"
    path.unlink()

    def interrupted(project):
        yield "{}\n"
        raise OSError(28, "No space left on device")

    monkeypatch.setitem(events.FORMATS, "jsonl", interrupted)
    with pytest.raises(CommandError, match="No space left"):
        command("export_audit", "--output", path, *ACME)
    assert not path.exists()
    with pytest.raises(CommandError, match="has no case order-9"):
        command("export_case", "order-9", *ACME)
