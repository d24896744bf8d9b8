"""Share the CPU between local models and the detector, so that neither slows the other."""

import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

_queue: deque[object] = deque()
_moved = threading.Condition()


@contextmanager
def turn() -> Iterator[None]:
    """Hold the CPU. Threads get it in the order they asked; a holder must not ask again."""
    ticket = object()
    try:
        with _moved:
            _queue.append(ticket)
            _moved.wait_for(lambda: _queue[0] is ticket)
        yield
    finally:
        with _moved:
            _queue.remove(ticket)
            _moved.notify_all()


def threads() -> int:
    """How many threads a model should use: MASHQ_THREADS, or else the usable cores."""
    if chosen := os.environ.get("MASHQ_THREADS", "").strip():
        if not chosen.isdecimal() or int(chosen) < 1:
            raise ValueError(f"MASHQ_THREADS must be a whole number above 0, not {chosen!r}.")
        return int(chosen)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
