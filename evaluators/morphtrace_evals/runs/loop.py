"""Running the runner from ordinary code."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

Result = TypeVar("Result")


def run_to_end(work: Coroutine[Any, Any, Result]) -> Result:
    """Like `asyncio.run`, but also where a loop is running, as in a notebook or an async test."""
    if asyncio._get_running_loop() is None:
        return asyncio.run(work)
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(loop.run_until_complete, task)
            try:
                wait([running])
            finally:
                loop.call_soon_threadsafe(task.cancel)  # on an interrupt, no more calls go out
    finally:
        loop.close()
    return running.result()
