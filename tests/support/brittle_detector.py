"""A detector plug-in that raises for as long as a certain file exists."""

import os
from pathlib import Path

from matches import detectors


class Brittle:
    version = "1"

    def score(self, cases):
        if Path(os.environ["BRITTLE_WHILE"]).exists():
            raise ZeroDivisionError("it broke")
        return detectors.get("lexical").score(cases)
