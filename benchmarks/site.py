"""Times pages, forms, API routes, functions and commands on a small site and a large one.

python -m benchmarks.site FOLDER [requests] [commands] [load] [--sizes SIZE] [--postgres URL]

The sites are seeded once, into FOLDER and into databases on that local server. Each part works on
a copy, so that every run finds the same data.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import astuple
from functools import partial
from pathlib import Path

import psycopg

from benchmarks import endpoint, site_commands, site_load

# Agents, and tasks in each of 8 rounds.
SIZES = {"small": ("20", "20"), "large": ("500", "250")}
# Of each agent in play under load, so that the long runs of the large site also finish often.
IN_FLIGHT = {"small": 8, "large": 32}


class Site:
    def __init__(self, folder, size, server):
        self.size, self.server, self.database = size, server, f"timed_{size}"
        self.engine = "PostgreSQL" if server else "SQLite"
        self.home = folder / f"{self.engine.lower()}-{size}"

    def __str__(self):
        return f"{self.engine}, {self.size}"

    def seed(self):
        if not (self.home / "seeded").exists():
            shutil.rmtree(self.home, ignore_errors=True)
            self._administer(f"DROP DATABASE IF EXISTS {self.database}")
            self._administer(f"CREATE DATABASE {self.database}")
            _module("site_seeding", self._env(self.home, self.database), *SIZES[self.size])
            (self.home / "seeded").touch()

    @contextmanager
    def copy(self):
        """Yields the environment that names it."""
        name = f"{self.database}_{os.getpid()}"
        self._administer(f"CREATE DATABASE {name} TEMPLATE {self.database} STRATEGY FILE_COPY")
        try:
            with tempfile.TemporaryDirectory() as home:
                shutil.copytree(self.home, home, dirs_exist_ok=True)
                _module("site_seeding", env := self._env(home, name))
                yield env
        finally:
            self._administer(f"DROP DATABASE {name} WITH (FORCE)")

    def _administer(self, statement):
        if self.server:
            with psycopg.connect(self.server, autocommit=True) as server:
                server.execute(statement)

    def _env(self, home, database):
        url = f"{self.server.rpartition('/')[0]}/{database}" if self.server else ""
        own = {"MASHQ_HOME": str(home), "DATABASE_URL": url, "MASHQ_ENDPOINT_HOSTS": "127.0.0.1"}
        return os.environ | own


def _module(name, env, *arguments):
    command = [sys.executable, "-m", f"benchmarks.{name}", *arguments]
    return subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout


def _on_each(sites, work):
    for site in sites:
        with site.copy() as env:
            yield work(env)


def _print_table(heads, rows):
    for cells in (heads, ["---"] * len(heads), *rows):
        print("|", " | ".join(cells), "|")
    print()


def requests(sites, options, url):
    counts = list(map(str, options.rows))
    found = list(_on_each(sites, lambda env: json.loads(_module("site_requests", env, *counts))))
    rows = [[label, *(_cell(*each[label]) for each in found)] for label in found[0]]
    _print_table(["First / again, ms (queries)", *map(str, sites)], rows)


def _cell(first, again, queries):
    return f"{first:,.0f} / {again:,.0f}" + (f" ({queries})" if queries else "")


def commands(sites, options, url):
    work = partial(site_commands.time_commands, folder=options.folder, url=url, counts=options.rows)
    found = list(_on_each(sites, work))
    rows = [[f"`{name}`", *(f"{each[name]:,.0f}" for each in found)] for name in found[0]]
    _print_table(["Command, ms", *map(str, sites)], rows)


def load(sites, options, url):
    rows, folder = [], options.folder
    for site in sites:
        floods = [] if site.server else site_load.FLOODS
        with site.copy() as env:
            for asked, got, note in site_load.rows(env, folder, url, IN_FLIGHT[site.size], floods):
                figures = (f"{each:,.0f}" for each in astuple(got))
                rows.append([str(site), asked, *figures, note])
    _print_table(
        ["Site", "Request", "A second", "Median, ms", "Slowest, ms", "Errors", "Note"], rows
    )


def main():
    parts = {part.__name__: part for part in (requests, commands, load)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--postgres", help="the URL of a database on a server of this machine")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--rows", nargs="*", type=int, default=site_commands.ROWS, help="of files")
    options = parser.parse_args()
    servers = dict.fromkeys([None, options.postgres])
    sites = [
        Site(options.folder.resolve(), size, server) for server in servers for size in options.sizes
    ]
    for site in sites:
        site.seed()
    with endpoint.serving(site_commands.write_summaries(options.folder)) as url:
        for name in options.parts or parts:
            parts[name](sites, options, url)
            print(f"Load average after it: {os.getloadavg()[0]:.1f}\n")


if __name__ == "__main__":
    main()
