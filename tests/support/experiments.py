"""Experiment files, and an endpoint whose agents differ in known ways."""

import json

from tests.support.mock_endpoint import prompt_of
from tests.support.playing import number_in, run, summary, write_tournament

ONE = {"name": "one", "model": None}
FOUR = {"name": "four", "model": None, "strategy": "best-of-n", "options": {"n": 4}}
RULE = {"name": "rule", "model": None, "strategy": "q-agent", "options": {"policy": "rule"}}
URL = "http://127.0.0.1:9/v1"


def better_when_sampled(body):
    """A first draft has a made-up claim; a redraft or a revision has none."""
    if "Which do you choose" in prompt_of(body):
        return "continue"
    return summary(number_in(body) or 0, sloppy=not body.get("temperature"))


def write_experiment(folder, url=URL, agents=(ONE, FOUR), **keys):
    endpoint = {"url": url, "model": "m", "input_price": 1, "output_price": 2}
    defaults = {"experiment": "study", "trials": 2, "endpoint": endpoint}
    return write_tournament(folder, agents, board=None, rounds=None, **defaults | keys)


def results(path):
    return json.loads(run("experiment", path, "--format", "json"))


def only(rows, **wanted):
    [row] = [row for row in rows if wanted.items() <= row.items()]
    return row
