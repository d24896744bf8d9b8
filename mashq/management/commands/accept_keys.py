from typing import Any

from mashq import database, site_keys
from mashq.management.base import ArenaCommand


class Command(ArenaCommand):
    help = "Make this process's secret and sealing keys the ones that all others must have."

    def handle(self, **options: Any) -> None:
        database.require_migrated()
        site_keys.accept()
        self.stderr.write("Accepted. Restart the site's other processes with the same keys.")
