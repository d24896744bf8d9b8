class Refused(ValueError):
    """Input that cannot be accepted. The message names the cause, for the person who gave it."""
