from typing import Any

from mashq import site_keys
from mashq.management.base import ArenaCommand
from roster import keys


class Command(ArenaCommand):
    help = "Encrypt every endpoint key with a new secret. The site can keep running."

    def handle(self, **options: Any) -> None:
        count = keys.rotate()
        if path := keys.secrets_file():
            site_keys.accept()
            self.stdout.write(f"Keys sealed with a new secret: {count}. Back up {path} again.")
        else:
            self.stdout.write(f"Keys sealed with the first of MASHQ_SEALING_KEYS: {count}.")
