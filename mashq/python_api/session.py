"""Runs our functions inside somebody else's program, such as a script or a notebook."""

import asyncio
import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial, wraps
from importlib import import_module
from typing import ParamSpec, TypeVar

import django
from django.apps import apps
from django.conf import ENVIRONMENT_VARIABLE, settings
from django.db import connections

from mashq import database, environment
from roster.errors import Refused

P = ParamSpec("P")
R = TypeVar("R")

stopping: ContextVar[threading.Event | None] = ContextVar("stopping", default=None)
"""Is set at Ctrl-C, for work on a thread that the signal does not reach."""


class Stopped(Exception):
    """Ends the work of a caller that has been interrupted."""


def start() -> None:
    """Set Django up. Given a module of settings, it would change the process's time zone."""
    if not settings.configured and ENVIRONMENT_VARIABLE not in os.environ:
        try:
            ours = vars(import_module("mashq.settings"))
        except SystemExit as error:
            raise Refused(str(error)) from None
        settings.configure(**{name: value for name, value in ours.items() if name.isupper()})
    if "mashq" not in settings.INSTALLED_APPS:
        raise Refused("This process runs another Django project. Use the mashq command from it.")
    if not apps.ready:
        django.setup()


def embeddable(function: Callable[P, R]) -> Callable[P, R]:
    """Make a function safe to call from a running event loop, which Django and play refuse."""

    @wraps(function)
    def call(*args: P.args, **keys: P.kwargs) -> R:
        run = partial(function, *args, **keys)
        with _interpreter_restored():
            return _on_a_thread(run) if _in_event_loop() else run()

    return call


def workflow(function: Callable[P, R]) -> Callable[P, R]:
    """Make a function `embeddable`, and have the database ready for it."""

    @wraps(function)
    def call(*args: P.args, **keys: P.kwargs) -> R:
        if not settings.OWNS_PROCESS:
            _open_home()
        return function(*args, **keys)

    return embeddable(call)


def _open_home() -> None:
    if environment.home() != settings.HOME:
        raise Refused(f"This process already uses {settings.HOME}. Restart it to use another home.")
    _prepare_database()


_prepare_database = cache(database.prepare)


@contextmanager
def _interpreter_restored() -> Iterator[None]:
    """A worker tunes both of these, so that replies are timed as they arrive."""
    interval, thresholds = sys.getswitchinterval(), gc.get_threshold()
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        gc.set_threshold(*thresholds)


def _in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _on_a_thread(function: Callable[[], R]) -> R:
    stop = threading.Event()

    def run() -> R:
        stopping.set(stop)
        try:
            return function()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(1, "mashq") as thread:
        try:
            return thread.submit(copy_context().run, run).result()
        finally:
            stop.set()  # leaving the block then waits until all that was paid for is saved
