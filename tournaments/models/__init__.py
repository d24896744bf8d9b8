from tournaments.models.checks import Check
from tournaments.models.play import Job, Recurrence, Tournament
from tournaments.models.records import Event, Heartbeat, Notice, Spend

__all__ = ["Check", "Event", "Heartbeat", "Job", "Notice", "Recurrence", "Spend", "Tournament"]
