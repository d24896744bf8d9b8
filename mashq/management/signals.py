"""How a command is stopped."""

import signal


def stop_on_terminate() -> None:
    """Make SIGTERM stop the process as Ctrl-C does, which a background shell job would ignore."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
