from tournaments.models.checks import Check
from tournaments.models.experiments import Experiment
from tournaments.models.play import Job, Recurrence, Rescoring, Tournament
from tournaments.models.records import Event, Heartbeat, Notice, Spend
from tournaments.models.review import Draw, Label, Reviewer, SampledAnswer
from tournaments.models.tokens import Token

__all__ = [
    "Check",
    "Draw",
    "Event",
    "Experiment",
    "Heartbeat",
    "Job",
    "Label",
    "Notice",
    "Recurrence",
    "Rescoring",
    "Reviewer",
    "SampledAnswer",
    "Spend",
    "Token",
    "Tournament",
]
