"""Redis as the cache, and each process's own memory while Redis is down."""

import logging
import time
from collections.abc import Callable
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis import RedisError

log = logging.getLogger(__name__)
PAUSE_SECONDS = 5


def _falling_back(name: str) -> Callable[..., Any]:
    def method(self: "SharedCache", *args: Any, **kwargs: Any) -> Any:
        # Without the pause, a Redis that hangs would add its timeout to each call.
        if time.monotonic() >= SharedCache.next_try:
            try:
                return getattr(RedisCache, name)(self, *args, **kwargs)
            except RedisError as error:
                log.warning("Doing without Redis: %s", error)
                SharedCache.next_try = time.monotonic() + PAUSE_SECONDS
        return getattr(self.own, name)(*args, **kwargs)

    return method


class SharedCache(RedisCache):
    """Rate limits go on counting in an outage, where a cache that held nothing would lift them."""

    next_try = 0.0
    own = LocMemCache("while-redis-is-down", {"OPTIONS": {"MAX_ENTRIES": 10_000}})

    add = _falling_back("add")
    get = _falling_back("get")
    set = _falling_back("set")
    touch = _falling_back("touch")
    delete = _falling_back("delete")
    has_key = _falling_back("has_key")
    incr = _falling_back("incr")
    get_many = _falling_back("get_many")
    set_many = _falling_back("set_many")
    delete_many = _falling_back("delete_many")
    clear = _falling_back("clear")
