import asyncio
import json
import os
import subprocess
import sys
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings

from mashq.management.base import ArenaCommand
from matches.referee.checkup import Finding, check
from roster.calls import Target
from roster.errors import Refused
from roster.keys import from_environment
from roster.protocols import PROTOCOLS, needs_model
from roster.protocols.urls import clean_url, split_url

_TOURNAMENT = """\
board = "check"
tasks = "starter"
detector = "lexical"
rounds = 1
tasks_per_match = 3
call_seconds = {timeout}

[endpoint]
{endpoint}key_env = "{key_env}"

[[agents]]
name = "First"

[[agents]]
name = "Second"
{rival}
"""


class Command(ArenaCommand):
    help = "Try an endpoint on two sample tasks, and say what works and what does not."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url")
        parser.add_argument(
            "--protocol",
            choices=[name for name in PROTOCOLS if name != "local"],
            help="default: mashq, or openai if a model is named",
        )
        parser.add_argument("--model", default="")
        parser.add_argument("--key-env", default="", help="the variable that holds the key")
        parser.add_argument("--timeout", type=float, default=120, help="seconds for each call")
        parser.add_argument(
            "--play",
            action="store_true",
            help="play a tournament of nine calls with it, in a temporary home",
        )

    def handle(self, *, timeout: float, **options: Any) -> None:
        if not 0 < timeout <= 3600:
            raise Refused("--timeout must be above 0 and at most 3600.")
        target = _target(options["url"], options["protocol"], options["model"], options["key_env"])
        self.stderr.write(f"Checking {target.url} with the {target.protocol} protocol.")
        if options["play"]:  # as the operator's own endpoint, which is how a file would play it
            target = replace(target, trusted=True)
        levels = []

        def report(finding: Finding) -> None:
            levels.append(finding.level)
            self.stdout.write(f"{finding.level:<5} {finding.text}")

        asyncio.run(check(target, timeout, report, settings.ENDPOINT_HOSTS))
        if "FAIL" in levels:
            raise Refused("The endpoint is not ready to play: see each FAIL above.")
        if options["play"]:
            self.stdout.write(_play(target, options["key_env"], timeout))
        self.stdout.write("The endpoint is ready to play.")


def _play(target: Target, key_env: str, timeout: float) -> str:
    """Run `mashq play` in a home of its own, so that the site's boards and tasks are untouched."""
    keys = {"protocol": target.protocol, "url": target.url, "model": target.model}
    endpoint = "".join(f"{name} = {json.dumps(value)}\n" for name, value in keys.items())
    # The second agent samples where it can, which tries the temperature too.
    rival = "" if target.protocol == "mashq" else 'strategy = "best-of-n"\noptions = { n = 2 }'
    file = _TOURNAMENT.format(timeout=timeout, endpoint=endpoint, key_env=key_env, rival=rival)
    shared = ("DATABASE_URL", "REDIS_URL", "MASHQ_SEALING_KEYS")
    env = {name: value for name, value in os.environ.items() if name not in shared}
    with TemporaryDirectory() as home:
        (path := Path(home, "check.toml")).write_text(file, encoding="utf-8")
        mashq = [sys.executable, "-c", "from mashq.cli import main; main()"]
        played = subprocess.run(
            [*mashq, "play", "--strict", str(path)],
            env=env | {"MASHQ_HOME": home},
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
    if played.returncode:
        raise Refused("The endpoint is not ready to play: see what failed in the tournament above.")
    return played.stdout


def _target(url: str, protocol: str | None, model: str, key_env: str) -> Target:
    """Return an untrusted target, which is metered as on a site that allows its host."""
    protocol = protocol or ("openai" if model else "mashq")
    if needs_model(protocol) and not model:
        raise Refused(f"The {protocol} protocol needs --model.")
    try:
        key = from_environment(key_env)
    except Refused:  # without its name, which may be a key that was pasted in
        raise Refused("--key-env takes the name of a variable that is set.") from None
    try:
        url = clean_url(protocol, url)
    except ValueError as error:
        raise Refused(str(error)) from None
    return Target(protocol, url, model, key, allowed_hosts=frozenset({split_url(url).netloc}))
