"""Times every URL and command on a small site and a large one, and prints Markdown tables.

python -m benchmarks.site FOLDER [requests] [commands] [load] [--postgres URL]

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
from pathlib import Path

import psycopg

from benchmarks import endpoint, site_commands, site_load

# Agents, and tasks in each of 8 rounds.
SIZES = {"small": ("20", "20"), "large": ("500", "250")}
# Of each agent in play under load, so that the long runs of the large site also finish often.
IN_FLIGHT = {"small": 8, "large": 16}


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
                yield self._env(home, name)
        finally:
            self._administer(f"DROP DATABASE {name} WITH (FORCE)")

    def _administer(self, statement):
        if self.server:
            with psycopg.connect(self.server, autocommit=True) as server:
                server.execute(statement)

    def _env(self, home, database):
        url = f"{self.server.rpartition('/')[0]}/{database}" if self.server else ""
        return os.environ | {"MASHQ_HOME": str(home), "DATABASE_URL": url}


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


def _ratio(times):
    """`times` are small and large by turns. The worst of the databases counts."""
    return f"{max(large / small for small, large in zip(times[::2], times[1::2], strict=True)):.1f}"


def requests(sites, folder, url):
    found = list(_on_each(sites, lambda env: json.loads(_module("site_requests", env))))
    rows = []
    for label in found[0]:
        times = [each[label] for each in found]
        cells = [f"{cold:,.0f} / {warm:,.1f}" for cold, warm in times]
        rows.append([label, *cells, _ratio([warm for _, warm in times])])
    _print_table(["Cold / warm, ms", *map(str, sites), "Large ÷ small, warm"], rows)


def commands(sites, folder, url):
    found = list(_on_each(sites, lambda env: site_commands.time_commands(env, folder, url)))
    rows = []
    for command in found[0]:
        times = [each[command] for each in found]
        rows.append([f"`{command}`", *(f"{ms:,.0f}" for ms in times), _ratio(times)])
    _print_table(["Command, ms", *map(str, sites), "Large ÷ small"], rows)


def load(sites, folder, url):
    rows = []
    for site in sites:
        floods = [] if site.server else site_load.FLOODS
        with site.copy() as env:
            for asked, got, note in site_load.rows(env, folder, url, IN_FLIGHT[site.size], floods):
                figures = (f"{each:,.0f}" for each in (got.rate, got.median, got.failed))
                rows.append([str(site), asked, *figures, note])
    _print_table(["Site", "Request", "A second", "Median, ms", "Errors", "Note"], rows)


def main():
    parts = {part.__name__: part for part in (requests, commands, load)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--postgres", help="the URL of a database on a server of this machine")
    options = parser.parse_args()
    servers = dict.fromkeys([None, options.postgres])
    sites = [Site(options.folder.resolve(), size, server) for server in servers for size in SIZES]
    for site in sites:
        site.seed()
    with endpoint.serving(site_commands.write_summaries(options.folder)) as url:
        for name in options.parts or parts:
            parts[name](sites, options.folder, url)
            print(f"Load average after it: {os.getloadavg()[0]:.1f}\n")


if __name__ == "__main__":
    main()
