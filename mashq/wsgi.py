import gc
import os
import sys

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from mashq.server.process import TURNS
from mashq.server.turns import Turns

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "mashq.settings")
# Every query gives up the GIL, and behind a busy thread would wait 5 ms to have it back.
sys.setswitchinterval(0.0005)
application = Turns(get_wsgi_application(), TURNS)
# What is loaded by now lives as long as the process. A collection through it would hold up a page.
get_resolver().url_patterns  # noqa: B018
gc.freeze()
