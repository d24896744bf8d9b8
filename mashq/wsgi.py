import os
import sys
import threading
import weakref
from typing import Any

from django.core.wsgi import get_wsgi_application
from django.db.backends.signals import connection_created

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "mashq.settings")
# Every query gives up the GIL, and behind a busy thread would wait 5 ms to have it back.
sys.setswitchinterval(0.0005)
_thread = threading.local()


class _Lifetime:
    """An object that is freed with the thread that holds it."""


def _close_with_thread(connection: Any, **_: Any) -> None:
    """The server ends idle threads, whose connections would wait for the garbage collector."""
    if connection.vendor == "postgresql":
        _thread.lifetime = _Lifetime()
        weakref.finalize(_thread.lifetime, connection.connection.close)


connection_created.connect(_close_with_thread)
application = get_wsgi_application()
