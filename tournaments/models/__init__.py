from tournaments.models.checks import Check
from tournaments.models.experiments import Experiment, SecondScore
from tournaments.models.play import Job, Recurrence, Tournament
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
    "SecondScore",
    "Spend",
    "Token",
    "Tournament",
]
