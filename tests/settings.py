"""The product's settings, in a home of their own."""

import atexit
import os
import shutil
import tempfile

os.environ["MASHQ_HOME"] = tempfile.mkdtemp(prefix="mashq-tests-")
atexit.register(shutil.rmtree, os.environ["MASHQ_HOME"], ignore_errors=True)
# Tests run side by side, and a model's threads spin while they wait for a core.
os.environ["MASHQ_THREADS"] = "1"
# Tests that need Redis start their own.
os.environ["REDIS_URL"] = ""

from mashq.settings import *  # noqa: E402, F403
from mashq.settings import DATABASES, HOME  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, because workers write from their own threads.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
