from tournaments.models.experiments import Experiment
from tournaments.models.play import Job, Recurrence, Rescoring, Tournament
from tournaments.models.records import Check, Event, Heartbeat, Notice, Spend, Token
from tournaments.models.review import Draw, Label, Reviewer, SampledAnswer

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
