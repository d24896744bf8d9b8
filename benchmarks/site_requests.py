"""Prints, as JSON, the CPU milliseconds of a GET of every URL of the seeded site in MASHQ_HOME.

Requests pass through all the middleware, without a socket. The URLs come from the URLconf;
an argument keeps only the names that match it as a regular expression.
"""

import json
import re
import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

from benchmarks.seeding import Board, restamp

# isort: split
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.urls import reverse

from leaderboard.standings import cache
from tests.support.urls import every_url

FRAGMENTS = ("board", "sensitivity", "head-to-head", "compare", "choose", "tournament", "match")
VARIANTS = {"dashboard": ["days=all", "by=day"], "task-set": ["q=ferry", "show=refused"]}
TIMED_AS_COMMANDS = ("api-1:results",)
REPEATS = 3
_serial = count(1)


def cases(board):
    """(label, URL, headers) for each URL whose arguments the seeded site can fill."""
    played = board.rounds.earliest("id")
    runs, finished = list(played.runs.order_by("id")[:2]), played.tournaments.get()
    values = {"slug": "main", "agent_id": runs[0].agent_id, "tournament_id": finished.id}
    values |= {"run_ids": "-".join(str(run.id) for run in runs)}
    values |= {"table": "standings", "format": "csv"}
    for name, wanted in every_url():
        if values.keys() >= set(wanted) and name not in TIMED_AS_COMMANDS:
            url = reverse(name, kwargs={each: values[each] for each in wanted})
            yield name, url, {}
            if name in FRAGMENTS:
                yield (
                    f"{name}, fragment at a new β",
                    url + "?beta=0.02{:04}",
                    {"hx-request": "true"},
                )
            for query in VARIANTS.get(name, ()):
                yield f"{name}?{query}", f"{url}?{query}", {}
    yield "tournament, in play", board.tournaments.latest("id").get_absolute_url(), {}


def cpu_seconds():
    """Of this thread and of PostgreSQL's process. OpenSkill's background thread is left out."""
    spent = time.thread_time()
    if connection.vendor == "postgresql":
        stats = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
        spent += int(stats.read_text().split()[0]) / 1e9
    return spent


def milliseconds(client, url, headers):
    """Raises LookupError if a GET gives no page, as on a URL that takes only POST."""
    began = cpu_seconds()
    response = client.get(url.format(next(_serial)), headers=headers)
    for _ in response:
        pass
    if response.status_code != 200:
        raise LookupError(response.status_code)
    return 1000 * (cpu_seconds() - began)


def timings(client, url, headers):
    """Of the first request and of the best repeat. Signed in, none comes from the cache."""
    first = milliseconds(client, url, headers)
    if url.endswith(".csv") and first > 1000:
        return first, first
    repeats = [milliseconds(client, url, headers)]
    while len(repeats) < REPEATS and sum(repeats) < 200:
        repeats.append(milliseconds(client, url, headers))
    return first, min(repeats)


def loading(board):
    """From nothing, and after a new result."""
    began = cpu_seconds()
    cache.snapshot(board)
    loaded = cpu_seconds()
    restamp(board.id, [board.rounds.earliest("id").id])
    cache.snapshot(board)
    return 1000 * (loaded - began), 1000 * (cpu_seconds() - loaded)


def main():
    admin, board = Client(headers={"host": "localhost"}), Board.objects.get(slug="main")
    admin.force_login(User.objects.get(is_staff=True))
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET max_parallel_workers_per_gather = 0")
    admin.get("/methods/")
    found = {"loading the board / after a new result": loading(board)}
    # Last, since an agent's page sets the background thread going.
    for label, url, headers in sorted(cases(board), key=lambda case: case[0] == "agent"):
        if re.search("".join(sys.argv[1:]), label):
            with suppress(LookupError):
                found[label] = timings(admin, url, headers)
    print(json.dumps(found))


if __name__ == "__main__":
    main()
