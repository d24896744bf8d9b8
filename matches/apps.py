import uuid
from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save


class MatchesConfig(AppConfig):
    name = "matches"

    def ready(self) -> None:
        post_save.connect(_restamp_boards, sender="roster.Agent")


def _restamp_boards(instance: Any, created: bool, **kwargs: Any) -> None:
    """Who is ranked depends on each agent's state, and `roster` knows nothing of boards."""
    from matches.models import Board

    if not created:
        Board.objects.filter(rounds__runs__agent=instance).update(stamp=uuid.uuid4())
