import threading

import pytest
import uvicorn
from uvicorn.supervisors import multiprocess

from memory_gov.server.supervisor import Supervisor


@pytest.fixture
def supervisor(monkeypatch):
    monkeypatch.setattr(multiprocess, "SIGNALS", {})  # Leave the test run's own handlers alone.
    config = uvicorn.Config(
        "wsgiref.simple_server:demo_app",
        interface="wsgi",
        lifespan="off",
        workers=2,
        log_config=None,
        timeout_worker_healthcheck=3600,
    )
    supervisor = Supervisor(config, sockets=[])
    supervisor.init_processes()
    yield supervisor
    supervisor.should_exit.set()  # A check that is still waiting must start no more workers.
    for worker in supervisor.processes:
        worker.kill()
        worker.join()


def check_workers(supervisor):
    checking = threading.Thread(target=supervisor.keep_subprocess_alive, daemon=True)
    checking.start()
    checking.join(60)
    assert not checking.is_alive(), "The supervisor is waiting for an answer that cannot come."


def die_when_asked(worker):
    ping = worker.ping

    def last_ping(timeout):
        worker.process.kill()
        worker.process.join()
        return ping(timeout)

    worker.ping = last_ping


def test_a_worker_that_dies_during_a_health_check_is_replaced_without_waiting_the_check_out(supervisor):
    first, healthy = supervisor.processes
    die_when_asked(first)
    check_workers(supervisor)
    second = supervisor.processes[0]
    die_when_asked(second)
    check_workers(supervisor)

    third, other = supervisor.processes
    assert len({first, second, third}) == 3
    assert third.is_alive(60)
    assert other is healthy
