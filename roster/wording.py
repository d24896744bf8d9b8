"""How messages write sums of money, counts and lists."""

from collections.abc import Sequence


def dollars(usd: float) -> str:
    """Write a sum in full, with at least its cents: $0.90, $0.005, $1,200.00."""
    whole, fraction = f"{usd:,.10f}".split(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def counted(number: int, noun: str) -> str:
    """Write a number with a noun whose plural ends in s."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str]) -> str:
    """List up to three names, and count the rest."""
    return ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3)
