"""How messages write sums of money and counts."""


def dollars(usd: float) -> str:
    """Write a sum in full, with at least its cents: $0.90, $0.005, $1,200.00."""
    whole, fraction = f"{usd:,.10f}".split(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def counted(number: int, noun: str) -> str:
    """Write a number with a noun whose plural ends in s."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
