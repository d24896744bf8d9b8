"""A scripted world for teams, in which the cheap member fails only on hard tasks.

Nothing marks a task as hard but its wording. All text is model-written.
"""

import random
import re

from matches.cases import Brief
from roster.calls import Reply, Usage
from roster.prices import Price
from roster.strategies import build
from roster.strategies.compete.aggregator import ACCOUNT_KEY, Account
from tests.support import playing
from tests.support.scripted import ScriptedBackend

PRICES = (Price(0.1, 0.4), Price(2.5, 10))
DOWN = Reply("", Usage(), 0.0, calls=0, failure="The connection was refused.")
_DISPUTE = " An arbitrator is still reviewing the contractor's claim about the old foundations."
_WEATHER = ["", " Gulls nest on the old crane.", " Rain fell on the meeting.", " Tea was served."]


def is_hard(n):
    return random.Random(n).random() < 0.35


def passage(n):
    return playing.passage(n) + _DISPUTE * is_hard(n) + _WEATHER[n % 4]


def briefs(numbers):
    return [Brief("summary", passage(n)) for n in numbers]


def number_in(text):
    found = re.search(r"Quay (\d+)", text)
    return int(found[1]) if found else 0


def answer(text, cheap):
    n = number_in(text)
    return playing.summary(n, sloppy=cheap and is_hard(n))


def backend(respond=None, rate=None, prices=PRICES):
    return ScriptedBackend(
        respond or (lambda prompt, member: answer(prompt.text, cheap=member == 0)),
        rate or (lambda case: 0.2 if "invoices" in case.answer else 0.95),
        prices,
    )


def team(**options):
    return build("compete", options)


def notes(played, start=""):
    steps = (step for _, step in sorted(played.steps.items()) if step.kind == "note")
    return [step for step in steps if step.decision.startswith(start)]


def accounts(played):
    return [Account(**note.details) for note in notes(played) if ACCOUNT_KEY in note.details]


def members(played):
    return [member for _, member in played.asked]
