from tournaments.models.checks import Check
from tournaments.models.experiments import Experiment
from tournaments.models.play import Job, Recurrence, Rescoring, Tournament
from tournaments.models.records import Event, Heartbeat, Notice, Spend
from tournaments.models.tokens import Token

__all__ = [
    "Check",
    "Event",
    "Experiment",
    "Heartbeat",
    "Job",
    "Notice",
    "Recurrence",
    "Rescoring",
    "Spend",
    "Token",
    "Tournament",
]
