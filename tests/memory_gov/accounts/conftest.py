import pytest

from tests.memory_gov.accounts.people import PASSWORD


@pytest.fixture
def dana(world):
    """A reviewer with a password and an e-mail address."""
    user = world.member("dana", "reviewer").member
    user.email = "dana@example.com"
    user.set_password(PASSWORD)
    user.save()
    return user
