"""Share the CPU between local models and the detector, so that neither slows the other."""

import math
import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")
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


def share_machine() -> None:
    """Have models keep to one core, unless this process has a CPU quota or MASHQ_THREADS."""
    if _quota() == math.inf and not os.environ.get("MASHQ_THREADS", "").strip():
        os.environ["MASHQ_THREADS"] = "1"


def threads() -> int:
    """How many threads a model should use: MASHQ_THREADS, or else the usable cores."""
    if chosen := os.environ.get("MASHQ_THREADS", "").strip():
        if not chosen.isdecimal() or int(chosen) < 1:
            raise ValueError(f"MASHQ_THREADS must be a whole number above 0, not {chosen!r}.")
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(min(cores or 1, _quota())))


def _quota() -> float:
    """Read the cores' worth of time that a container is allowed, under either cgroup version."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # no limit is written "max", or -1
            quota, period = map(int, " ".join((CGROUP / n).read_text() for n in names).split())
            if quota > 0:
                return quota / period
    return math.inf
