from roster.errors import Refused

MAX_BYTES = 1_000_000_000


def check_size(size: int, what: str, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise Refused(f"{what} is over the limit of {limit / 1e6:,.0f} MB.")
