from importlib import import_module

from django.apps import AppConfig
from django.conf import settings


class MashqConfig(AppConfig):
    name = "mashq"

    def ready(self) -> None:
        # Only then, because importing Celery would slow the start of every command.
        if settings.REDIS_URL:
            import_module("mashq.celery")
            import_module("tournaments.worker.celery_tasks")
