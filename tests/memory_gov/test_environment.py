import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import ImproperlyConfigured

from memory_gov.settings import environment as env


def test_processes_that_start_together_share_one_private_secret_key(tmp_path, monkeypatch):
    monkeypatch.delenv("MEMORY_GOV_SECRET_KEY", raising=False)
    with ThreadPoolExecutor(8) as threads:
        (key,) = set(threads.map(env.secret_key, [tmp_path] * 8))
    assert len(key) >= 50
    assert stat.S_IMODE((tmp_path / "secret-key").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("MEMORY_GOV_THREADS", "ten", lambda name: env.number(name, 1)),
        ("MEMORY_GOV_THREADS", "0", lambda name: env.number(name, 1)),
        ("MEMORY_GOV_URL", "gov.example.com", env.origin),
        ("MEMORY_GOV_URL", "https://example.com/gov", env.origin),
        ("DATABASE_URL", "mysql://localhost/gov", lambda name: env.database(None)),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value, read):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=name):
        read(name)
