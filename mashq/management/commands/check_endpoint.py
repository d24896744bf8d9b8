import asyncio
from argparse import ArgumentParser
from typing import Any

from mashq.management.base import ArenaCommand
from matches.referee.checkup import Finding, check
from roster.calls import Target
from roster.errors import Refused
from roster.keys import from_environment
from roster.protocols import PROTOCOLS, needs_model
from roster.protocols.urls import clean_url, split_url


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

    def handle(self, *, timeout: float, **options: Any) -> None:
        if not 0 < timeout <= 3600:
            raise Refused("--timeout must be above 0 and at most 3600.")
        target = _target(options["url"], options["protocol"], options["model"], options["key_env"])
        self.stderr.write(f"Checking {target.url} with the {target.protocol} protocol.")
        levels = []

        def report(finding: Finding) -> None:
            levels.append(finding.level)
            self.stdout.write(f"{finding.level:<5} {finding.text}")

        asyncio.run(check(target, timeout, report))
        if "FAIL" in levels:
            raise Refused("The endpoint is not ready to play: see each FAIL above.")
        self.stdout.write("The endpoint is ready to play.")


def _target(url: str, protocol: str | None, model: str, key_env: str) -> Target:
    """Untrusted, so that it is metered and guarded as on a site that allows its host."""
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
