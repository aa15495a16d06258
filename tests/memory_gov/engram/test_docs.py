from tests.client.support import ROOT, code_blocks, promised_output, run_python


def test_the_engram_page_prints_what_its_comments_say(world, live_server, transactional_db, monkeypatch, capsys):
    monkeypatch.setenv("MEMORY_GOV_URL", live_server.url)
    monkeypatch.setenv("MEMORY_GOV_KEY", world.agent.secret)
    monkeypatch.setenv("MEMORY_GOV_DELEGATE_KEY", world.delegate.secret)
    blocks = code_blocks((ROOT / "docs/engram.md").read_text())
    run_python(blocks)
    assert capsys.readouterr().out.splitlines() == promised_output(blocks)
    assert "liability cap" in world.project.proposals.pending().get().content
