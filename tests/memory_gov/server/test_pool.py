import threading

import pytest

from memory_gov.server.pool import WarmestFirst


def test_no_more_than_its_threads_run_and_the_rest_start_in_order():
    pool, release, started = WarmestFirst(1), threading.Event(), []
    first = pool.submit(release.wait, 20)
    rest = [pool.submit(started.append, number) for number in range(5)]
    assert rest[2].cancel()
    assert started == []
    release.set()
    rest[-1].result(20)
    assert (first.result(), started) == (True, [0, 1, 3, 4])


def test_jobs_run_side_by_side():
    pool, meeting = WarmestFirst(3), threading.Barrier(3)
    jobs = [pool.submit(meeting.wait, 20) for _ in range(6)]
    assert sorted(job.result(30) for job in jobs) == [0, 0, 1, 1, 2, 2]


def test_an_error_reaches_the_caller_and_costs_no_thread():
    pool = WarmestFirst(1)
    with pytest.raises(ZeroDivisionError):
        pool.submit(divmod, 1, 0).result(20)
    assert pool.submit(int, "11", base=2).result(20) == 3
