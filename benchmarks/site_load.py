"""Loads the leaderboard with wrk, on loopback, while a tournament is played on its board."""

import re
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.site_commands import MASHQ, ROOT, write_tournament
from mashq.server.process import ALLOCATOR
from tests.support.processes import eventually, free_port

SECONDS = 4
API = "/api/v1/boards/main/standings"
PATHS = ["/trivial/", "/", "/boards/main/?beta=0.1", API]
FLOODS = ["/boards/main/?", "/boards/main/sensitivity/?", f"{API}?system=openskill&"]
DOWNLOADS = ["/api/v1/boards/main/results.jsonl", "/tournaments/1/crosstable.csv"]
STALLED = 30
LATENCIES = range(900, 1700, 100)
FLOOD = 'request = function() return wrk.format(nil, wrk.path .. "beta=" .. math.random()) end'
_MILLISECONDS = {"us": 0.001, "ms": 1, "s": 1000}


@dataclass
class Load:
    rate: float
    median: float
    slowest: float
    failed: int

    @classmethod
    def of(cls, wrk):
        report = wrk.communicate()[0]
        times = (
            re.search(before + r"\s+([\d.]+)(\w+)", report).groups()
            for before in ("50%", r"Latency\s+\S+\s+\S+")
        )
        faults = " ".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", report))
        return cls(
            float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1]),
            *(float(number) * _MILLISECONDS[unit] for number, unit in times),
            sum(map(int, re.findall(r"\d+", faults))),
        )


def rows(env, folder, endpoint_url, concurrency, floods):
    """(what was asked, its Load, a remark)."""
    (folder / "flood.lua").write_text(FLOOD)
    with _serving(env) as (site, server), _playing(env, folder, endpoint_url, concurrency):
        eventually(lambda: b"mock 0" in (_read(site + API) or b""))
        for path in PATHS:
            _read(site + path)
        trivial = None
        for path in PATHS:
            load = Load.of(_wrk(site + path, 32))
            trivial = trivial or load
            yield f"`{path}`", load, f"{load.rate / trivial.rate:.0%} of trivial"
        for path in DOWNLOADS if floods else []:
            with _unread(site, path):
                load, remark = Load.of(_wrk(site + "/", 4)), _download(site + DOWNLOADS[0])
            yield f"`/` while {STALLED} clients leave `{path}` unread", load, remark
        for path in floods:
            flood = _wrk(site + path, 64, "--script", folder / "flood.lua")
            load = Load.of(_wrk(site + "/", 4))
            remark = f"{Load.of(flood).failed:,} refused; peak {_peak_megabytes(server):.0f} MB"
            yield f"`/` in a flood of `{path}beta=…`", load, remark


@contextmanager
def _unread(site, path):
    with ExitStack() as stack:
        for _ in range(STALLED):
            client = stack.enter_context(
                socket.create_connection(("127.0.0.1", urlsplit(site).port))
            )
            client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        yield


def _download(url):
    began, size = time.monotonic(), 0
    with urllib.request.urlopen(url, timeout=60) as response:
        while piece := response.read(2**20):
            size += len(piece)
    return f"then {size / 1e6:,.0f} MB of results in {time.monotonic() - began:.1f} s"


def _wrk(url, connections, *options):
    sizes = ["-t1", f"-c{connections}", f"-d{SECONDS}s", "--timeout=30s", "--latency"]
    command = ["wrk", *sizes, "-H", "Accept-Encoding: gzip", *options, url]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def _read(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=60) as response:
        return response.read()


@contextmanager
def _serving(env):
    port = free_port()
    env = env | {"DJANGO_SETTINGS_MODULE": "benchmarks.site_settings", "PYTHONPATH": str(ROOT)}
    env = ALLOCATOR | env
    command = [sys.executable, "-m", "mashq.server.process", "127.0.0.1", str(port), "{}"]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE) as server:
        eventually(lambda: _read(f"http://127.0.0.1:{port}/healthz"))
        yield f"http://127.0.0.1:{port}", server


@contextmanager
def _playing(env, folder, endpoint_url, concurrency):
    """Fails if the tournament ends too soon."""
    rules = {"board": "main", "tasks": "main", "rounds": 11}
    write_tournament(folder / "live.toml", endpoint_url, LATENCIES, rules, concurrency)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*MASHQ, "play", "live.toml"], cwd=folder, env=env, **quiet) as play:
        try:
            yield
            assert play.poll() is None, "The tournament ended before the load did."
        finally:
            play.terminate()


def _peak_megabytes(server):
    """Of the largest of the server's children, which is the one that answers."""
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in children)
    return max(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) * 1024 / 1e6
