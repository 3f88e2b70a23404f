import asyncio
import threading
from functools import partial

import pytest

from keygait.service import worker_pools


@pytest.mark.parametrize("threads", [1, 4])
def test_every_call_gets_its_own_answer_or_error_with_no_tick(monkeypatch, threads):
    async def divide():
        calls = (pool.run(3600, partial(divmod, 100, number)) for number in range(200))
        return await asyncio.wait_for(asyncio.gather(*calls, return_exceptions=True), 60)

    monkeypatch.setattr(worker_pools, "_TICK_SECONDS", 3600)
    pool = worker_pools.WorkerPool(threads, "test")
    error, *answers = asyncio.run(divide())
    assert isinstance(error, ZeroDivisionError)
    assert answers == [divmod(100, number) for number in range(1, 200)]


def test_an_answer_does_not_wait_for_a_later_call_that_hangs():
    async def race():
        calls = [both_queued.wait, thawed.wait]
        first, second = (asyncio.create_task(pool.run(3600, call)) for call in calls)
        await asyncio.sleep(0.01)
        both_queued.set()
        try:
            assert await asyncio.wait_for(first, 60)
            assert not second.done()
        finally:
            thawed.set()

    pool, both_queued, thawed = (
        worker_pools.WorkerPool(1, "test"),
        threading.Event(),
        threading.Event(),
    )
    asyncio.run(race())
