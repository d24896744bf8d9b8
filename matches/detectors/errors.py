"""How a detector says that it has no score to give."""


class DetectorError(Exception):
    """Scoring failed, through no fault of the answer's. The message names the cause."""


class JudgeError(DetectorError):
    """An LLM judge can mark nothing just now."""

    def __init__(self, problem: str, *, passing: bool = False) -> None:
        super().__init__(problem)
        self.passing = passing
        """Waiting may be enough. Otherwise its key, credit, address or model must be changed."""
