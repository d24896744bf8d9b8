"""Run the operator's function away from the worker's event loop, which it might block."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import cache
from typing import Any


class Raised(Exception):
    """The operator's code raised the exception that is this one's cause."""


async def call(function: Callable[..., Any], *args: object) -> Any:
    """Call a plain function on a thread of its own, or an async one on a loop that all such share.

    The threads are daemons, so code that hangs can be abandoned.
    """
    result = await in_thread(function, *args)
    if not inspect.isawaitable(result):
        return result
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_awaited(result), _loop()))


async def in_thread(function: Callable[..., Any], *args: object) -> Any:
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function(*args))
        except BaseException as error:
            raised = Raised()
            raised.__cause__ = error
            future.set_exception(raised)

    threading.Thread(target=run, name="own-code", daemon=True).start()
    return await asyncio.wrap_future(future)


async def _awaited(result: Awaitable[Any]) -> Any:
    try:
        return await result
    except BaseException as error:  # SystemExit would stop the loop
        raise Raised from error


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Return the one loop for async code, whose libraries cache clients that are tied to a loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="own-code-loop", daemon=True).start()
    return loop
