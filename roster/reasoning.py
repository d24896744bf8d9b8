"""Separate a model's answer from the reasoning that it wrote on the way."""

import re

_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>", re.IGNORECASE | re.ASCII)
# gpt-oss writes messages on channels, of which only `final` is meant for the user.
_CHANNEL = re.compile(
    r"<\|channel\|>(analysis|commentary|final)\b[^<]{0,100}"
    r"(?:<\|constrain\|>[^<]{0,20})?<\|message\|>"
)
_MESSAGE_END = re.compile(r"<\|(?:end|return|call|start)\|>")
# A server that drops the special tokens leaves the names of the role and the channel run together.
_BARE_FINAL = re.compile(r"assistantfinal|^\s*final(?=[A-Z0-9])")
_BARE_ANALYSIS = re.compile(r"\s*(?:assistant)?analysis(?=[A-Z])")


def strip_reasoning(text: str) -> str:
    """Return `text` without its think blocks, reasoning channels or surrounding white space."""
    return _outside_think_blocks(_final_channel(text))


def _final_channel(text: str) -> str:
    _, *parts = _CHANNEL.split(text)
    if parts:
        messages = zip(parts[::2], parts[1::2], strict=True)
        finals = (body for channel, body in messages if channel == "final")
        return "\n".join(_MESSAGE_END.split(body, maxsplit=1)[0] for body in finals)
    *before, last = _BARE_FINAL.split(text) if "final" in text else [text]
    return "" if not before and _BARE_ANALYSIS.match(text) else last


def _outside_think_blocks(text: str) -> str:
    """Return the text between blocks. A block that is never closed runs to the end.

    One that was never opened runs from the start, as some chat templates open it in the prompt.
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
