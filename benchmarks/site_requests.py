"""Prints, as JSON, what each request and Python function costs on the seeded site in MASHQ_HOME.

Requests pass through all the middleware, without a socket. A GET is sent to every URL of the
URLconf that the site can fill. The arguments are the numbers of rows to upload.
"""

import json
import sys
import tempfile
import time
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.seeding import Answer, Board, Run, restamp

# isort: split
from django.contrib.auth.models import User
from django.db import connection
from django.urls import reverse

import mashq
from benchmarks import site_actions
from benchmarks.site_commands import ROWS, answer_rows
from leaderboard.standings import cache
from leaderboard.views.sheets import OF_BOARD
from tests.support.urls import every_url
from tournaments.review import samples

FRAGMENTS = ("board", "sensitivity", "head-to-head", "compare", "choose", "tournament", "match")
PAIR = "agent=agent-001&against=agent-002"
VARIANTS = {
    "dashboard": ["days=all", "by=day"],
    "task-set": ["q=ferry", "show=refused"],
    "api-1:compare": [PAIR],
}
REPEATS = 3
RESULTS = 5
_serial = count(1)


class Timings(dict):
    """For each label: the CPU milliseconds of the first time and the best repeat, and queries."""

    def __call__(self, label, work, repeats=0):
        queries = []
        with connection.execute_wrapper(lambda send, *a: queries.append(1) or send(*a)):
            first, result = milliseconds(work)
        times = [first]
        while len(times) <= repeats and sum(times[1:]) < 200 and first < 1000:
            times.append(milliseconds(work)[0])
        self[label] = first, min(times[1:] or times), len(queries)
        return result


def cpu_seconds():
    """Of this thread and of PostgreSQL's process. OpenSkill's background thread is left out."""
    spent = time.thread_time()
    if connection.vendor == "postgresql":
        stats = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
        spent += int(stats.read_text().split()[0]) / 1e9
    return spent


def milliseconds(work):
    began = cpu_seconds()
    result = work()
    return 1000 * (cpu_seconds() - began), result


def get(client, url, headers=None):
    response = client.get(url.format(next(_serial)), headers=headers)
    for _ in response:
        pass
    return response.status_code


def slowest(timed, board, client):
    """What is slowest on a large board: its loading, a new result, a first curve, and its files."""
    last = Run.objects.filter(round=board.rounds.filter(over=True).latest("id")).order_by("-id")
    late = list(last[: RESULTS + 1])
    last.filter(id__in=[run.id for run in late]).update(state="open")
    timed("`/`, from cold", partial(get, client, "/"))
    pages, loads = [], []
    for run in late:
        run.save()
        restamp(board.id, [run.round_id])
        loads.append(milliseconds(partial(cache.snapshot, board))[0])
        pages.append(loads[-1] + milliseconds(partial(get, client, "/"))[0])
    timed["`/`, after each new result"] = pages[0], median(pages[1:]), None
    timed["Of that, loading the board"] = loads[0], median(loads[1:]), None
    timed(
        "A first sensitivity curve", partial(get, client, "/api/v1/boards/main/curves/sensitivity")
    )
    timed("A crosstable file", partial(get, client, "/tournaments/1/crosstable.csv"))
    for format_ in ("jsonl", "csv"):
        url = f"/api/v1/boards/main/results.{format_}"
        timed(f"results.{format_}", partial(get, client, url))


def pages(board):
    """(label, URL, headers) for each URL whose arguments the seeded site can fill."""
    played = board.rounds.earliest("id")
    runs, finished = list(played.runs.order_by("id")[:2]), played.tournaments.earliest("id")
    values = {"slug": "main", "agent_id": runs[0].agent_id, "tournament_id": finished.id}
    values |= {"run_ids": "-".join(str(run.id) for run in runs), "format": "csv", "kind": "html"}
    values |= {"answer_id": Answer.objects.filter(run=runs[0]).earliest("id").id}
    values |= {"key": samples.sample_of(board)[0].key}
    for name, wanted in every_url():
        if values.keys() >= set(wanted) and name != "api-1:results":
            url = reverse(name, kwargs={each: values[each] for each in wanted})
            yield name, url, {}
            if name in FRAGMENTS:
                fragment = {"hx-request": "true"}
                yield f"{name}, fragment at a new β", url + "?beta=0.02{:04}", fragment
            for query in VARIANTS.get(name, ()):
                yield f"{name}?{query}", f"{url}?{query}", {}
    for table in OF_BOARD:
        yield f"{table}.csv", f"/boards/main/{table}.csv?agent={runs[0].agent_id}", {}
    live = board.tournaments.filter(state="running").earliest("id")
    yield "tournament, in play", live.get_absolute_url(), {}


def functions(folder):
    return {
        "standings": partial(mashq.standings, "main", beta=0.3),
        "compare": partial(mashq.compare, "main", "agent-001", "agent-002"),
        "answers, of one agent": partial(mashq.answers, "main", "agent-001"),
        "publish, one page": partial(mashq.publish, "main", folder, single_file=True),
        f"score, {ROWS[0]:,} rows": partial(mashq.score, list(answer_rows(ROWS[0])), "lexical"),
    }


def main():
    timed, board = Timings(), Board.objects.get(slug="main")
    admin = site_actions.Account(User.objects.get(is_staff=True), timed)
    if connection.vendor == "postgresql":
        connection.cursor().execute("SET max_parallel_workers_per_gather = 0")
    admin.browser.get("/methods/")
    slowest(timed, board, admin.browser)
    site_actions.run(timed, map(int, sys.argv[1:]))
    cache.snapshot(board)
    with tempfile.TemporaryDirectory() as folder:
        for name, work in functions(folder).items():
            timed(f"mashq.{name}", work, REPEATS)
    # Last, since an agent's page sets the background thread going. Signed in, none is cached.
    for label, url, headers in sorted(pages(board), key=lambda page: page[0] == "agent"):
        client = admin.program if url.startswith("/api/") else admin.browser
        if timed(label, partial(get, client, url, headers), REPEATS) != 200:
            del timed[label]  # such as a URL that takes only POST
    print(json.dumps(timed))


if __name__ == "__main__":
    main()
