"""Prices stored answers that were given before their endpoints had a price."""

from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction

from matches import scoring
from matches.bulk import as_json, update
from matches.models import Answer, Run, Scorecard, Step, restamp
from matches.referee.steps import Called, read_step
from roster.models import Agent
from roster.prices import Tariff
from roster.targets import tariff_of


@transaction.atomic
def price_earlier_answers(agents: Sequence[Agent]) -> None:
    """Give dollars to those of the agents' answers that have none. Known dollars never change."""
    unpriced = Answer.objects.filter(run__agent__in=agents, usd=None).values("run")
    runs = Run.objects.filter(id__in=unpriced).select_related("round").defer("round__lineups")
    tariffs = {agent.id: list(map(tariff_of, agent.team)) for agent in agents}
    priced = [id_ for id_, team in tariffs.items() if team and all(t.stated for t in team)]
    for run in runs.filter(agent__in=priced).order_by("round__board", "id") if priced else ():
        restamp(run.round.board_id, [run.round_id])
        _price_run(run, tariffs[run.agent_id])


def _price_run(run: Run, team: Sequence[Tariff]) -> None:
    calls, changed = defaultdict[int, float](float), []
    for row in Step.objects.filter(run=run, kind=Called.kind):
        step = read_step(row.kind, row.data)
        assert isinstance(step, Called)
        usd = team[step.member].dollars(step.reply) if step.usd is None else step.usd
        calls[row.position] += usd or 0
        changed.append((as_json(row.data | {"usd": usd}), row.id))
    update(Step, "data", changed)
    places = {task_id: position for position, task_id in enumerate(run.round.task_ids)}
    answers = run.answers.filter(usd=None).values_list("id", "task")
    dollars = {(id_, places[task]): calls[places[task]] for id_, task in answers}
    update(Answer, "usd", [(usd, id_) for (id_, _), usd in dollars.items()])
    for card in Scorecard.objects.filter(run=run):
        measures = scoring.unpack(card.measures).copy()
        measures[[position for _, position in dollars], scoring.USD] = list(dollars.values())
        card.replace(measures)
