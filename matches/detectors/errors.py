"""How a detector says that it has no score to give."""


class DetectorError(Exception):
    """Scoring failed, through no fault of the answer's. The message names the cause."""
