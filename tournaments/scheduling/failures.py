"""What went wrong in a tournament without stopping it, for the operator who played it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from django.db.models import Count

from matches.models import Answer
from roster.protocols.failures import plain_failure
from roster.wording import counted, first_few
from tournaments.models import Spend, Tournament

Failed = tuple[str, str, int]
"""An agent's name, a failure's message, and how often that happened."""


def failures_in(tournament: Tournament) -> list[str]:
    """Return a line for each kind of failure. It may quote an endpoint."""
    empty = Answer.objects.filter(run__job__tournament=tournament).exclude(failure="")
    tasks = list(empty.values_list("run__agent__name", "failure").annotate(Count("id")))
    # An agent that makes several calls for a task can answer although some of them fail.
    spend = Spend.objects.filter(job__tournament=tournament, judge=False, non_answers__gt=0)
    others = spend.exclude(job__agent__name__in={name for name, _, _ in tasks})
    calls = others.values_list("job__agent__name", "last_error", "non_answers")
    return [*_lines(tasks, "task", "got no answer"), *_lines(calls, "call", "failed")]


def _lines(failed: Iterable[Failed], noun: str, verb: str) -> Iterator[str]:
    kinds = defaultdict(list)
    for each in sorted(failed):
        kinds[plain_failure(each[1])].append(each)
    for kind in kinds.values():
        names, messages, counts = zip(*kind, strict=True)
        whose = first_few([*dict.fromkeys(names)])
        example = "For example: " * (len(set(messages)) > 1) + messages[0]
        yield f"{counted(sum(counts), noun)} of {whose} {verb}. {example}"
