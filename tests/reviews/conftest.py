import pytest

from reviews.gate import asking


@pytest.fixture
def meanwhile(monkeypatch):
    """`meanwhile(act)` has something happen just before the gate next takes the lock."""
    lock = asking.audited

    def arrange(act):
        def late_lock(*arguments, **options):
            monkeypatch.setattr(asking, "audited", lock)
            act()
            return lock(*arguments, **options)

        monkeypatch.setattr(asking, "audited", late_lock)

    return arrange
