import pytest
from engram import EngramClient


@pytest.fixture
def engram(live_server, transactional_db):
    """`engram(world.agent)` is the real package with that key, pointed at this test's database."""
    clients = []

    def connect(api):
        clients.append(EngramClient(base_url=live_server.url, api_key=api.secret))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()
