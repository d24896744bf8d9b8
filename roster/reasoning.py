"""Separate a model's answer from the reasoning that it wrote on the way."""

import re

_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>", re.IGNORECASE | re.ASCII)


def strip_reasoning(text: str) -> str:
    """Return `text` without its think blocks or surrounding white space.

    A block that is never closed runs to the end. One that was never opened runs from the start,
    because some chat templates put the opening tag in the prompt.
    """
    kept: list[str] = []
    start, thinking = 0, False
    for tag in _TAG.finditer(text):
        closing = bool(tag[1])
        if not thinking and closing:
            kept.clear()
        elif not thinking:
            kept.append(text[start : tag.start()])
        start, thinking = tag.end(), not closing
    if not thinking:
        kept.append(text[start:])
    # The space keeps two halves of a tag from joining into a new one.
    return " ".join(filter(None, map(str.strip, kept)))
