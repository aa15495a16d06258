from types import SimpleNamespace

from memory_gov.core import chores


def test_jobs_that_share_a_thread_keep_their_own_pace_and_outlive_a_failure(monkeypatch):
    clock, ran = SimpleNamespace(now=0), []
    monkeypatch.setattr(chores, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(chores, "close_old_connections", lambda: None)

    def failing():
        ran.append(("failing", clock.now))
        raise RuntimeError

    tick = chores.in_turn({failing: 60, lambda: ran.append(("hourly", clock.now)): 3600})
    for second in (59, 60, 61, 3600):
        clock.now = second
        tick()
    assert ran == [("failing", 60), ("failing", 3600), ("hourly", 3600)]
