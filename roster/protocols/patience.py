"""How long a failing endpoint is given. All times are in seconds."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Patience:
    delays: tuple[float, ...] = (0.5, 1.0, 2.0)
    """The wait before each retry."""
    retry_window: float = 8.0
    """No retry starts later than this after a call's first failure, whatever Retry-After says."""
    longest_cool_down: float = 20.0
    """The cap on a rate limit's Retry-After."""
    limit_window: float = 65.0
    """How long an endpoint that was answering may send only 429s: most limits are per minute."""
    most_limited: int = 40
    """The most 429s for one call, however well other calls fare."""
    grace: float = 0.25
    """The wait for another call to show that the endpoint is up, before paying for a probe."""
    probe_timeout: float = 15.0


DEFAULT = Patience()
"""Read when a Caller is made."""

BRIEF = Patience((0.01, 0.01, 0.01), 1.0, 0.05, 0.1, grace=0.01, probe_timeout=2.0)
"""For when failing fast matters more than riding out a fault."""
