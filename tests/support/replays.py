"""Finished matches with steps, played by scripted endpoints."""

from concurrent.futures import ThreadPoolExecutor

from matches.models import Run
from matches.runs import OpenRun, finish_runs, save_steps
from roster.strategies.basic import Single
from roster.strategies.q_agent import QAgent
from tests.support.boards import add_round, make_board, measures
from tests.support.pages import match_url
from tests.support.scripted import ScriptedBackend

DRAFTS = {"The pier <b>sank</b> in May.": 0.2, "The pier fell in May.": 0.9}


def record(players, tasks=2, **rules):
    """The address of one match between {name: (strategy, backend)}."""
    board = make_board()
    round_ = add_round(board, dict.fromkeys(players, measures(0, tasks)), together=True)
    for name, (strategy, backend) in players.items():
        with ThreadPoolExecutor() as pool:  # Playwright keeps this thread's event loop busy
            outcomes = pool.submit(backend.play, strategy, tasks, **rules).result()
        run = round_.runs.get(agent__name=name)
        run.answers.all().delete()
        run.scorecards.all().delete()
        Run.objects.filter(id=run.id).update(state="open")
        save_steps((run.id, place, step) for place, step in backend.steps.items())
        playing = OpenRun(run.id, round_.id, round_.task_ids, [0] * len(backend.prices), [])
        finish_runs(board, [(playing, outcomes)])
    return match_url(round_, *players)


def plain():
    return Single(), ScriptedBackend(lambda *_: "A plain answer.", lambda case: 0.7)


def reviser(**options):
    """Reviews each first draft once, given a review budget of 1."""
    first, revised = DRAFTS

    def respond(prompt, member):
        if "Which do you choose" in prompt.text:
            return "review, for it is <i>weak</i>"
        return revised if prompt.temperature else first

    return QAgent(), ScriptedBackend(respond, lambda case: DRAFTS[case.answer], **options)


def duel(tasks=2, **rules):
    return record({"<i>reviser": reviser(), "plain": plain()}, tasks, review_budget=1, **rules)
