"""What members are asked. The task comes last, or small models carry on from whatever does."""

import re
from collections.abc import Sequence
from typing import get_args

from roster.calls import Prompt
from roster.strategies.compete.drafts import MemberDraft, Rated, Request
from roster.strategies.compete.examples import EXAMPLES
from roster.strategies.compete.options import CANDIDATE, SYNTHESISER, Style, TeamOptions
from roster.strategies.seat import Task
from roster.strategies.wording import quoted

TEMPERATURES = (None, 0.7, 0.3, 0.9, 0.5, 1.0, 0.4, 0.8)
_FINAL = re.compile(r"\**final answer\**:\**", re.IGNORECASE)
_THEN = 'then write "Final answer:" and your answer.'


def plain(task: Task, options: TeamOptions) -> Request:
    return Request(CANDIDATE, Prompt(task.prompt, max_tokens=options.max_tokens))


def candidate(task: Task, options: TeamOptions, domain: str, number: int) -> Request:
    styles = get_args(Style)
    style = styles[number % len(styles)] if options.style == "varied" else options.style
    text, system = task.prompt, ""
    if style == "role-play":
        system = f"You are a careful {domain} expert with twenty years of experience."
    elif style == "chain-of-thought":
        text = f"{text} But first think step by step, briefly; {_THEN}"
    elif style == "few-shot":
        text = f"Examples of good answers to other tasks:\n\n{EXAMPLES[task.kind]}\n\n{text}"
    return Request(CANDIDATE, Prompt(text, system, options.max_tokens, TEMPERATURES[number]))


def specialist(task: Task, options: TeamOptions, role: str, focus: str) -> Request:
    system = f"You are the team's {role.replace('-', ' ')}. {focus}"
    return Request(role, Prompt(task.prompt, system, options.max_tokens))


def refinement(
    task: Task, own: MemberDraft, peers: Sequence[MemberDraft], merged: MemberDraft | None
) -> Request:
    lines = [f"Your draft: {quoted(own.text)}"]
    lines += [f"The {peer.request.role}'s draft: {quoted(peer.text)}" for peer in peers]
    lines += [f"The team's answer so far: {quoted(merged.text)}"] if merged else []
    before = own.request.prompt
    text = (
        "\n".join(lines) + "\n\nCritique these drafts: keep what is right in them, correct what "
        "is wrong and add what they miss, to do the task below better. If you write the critique "
        f"down, keep it to two sentences; {_THEN}\n\n{task.prompt}"
    )
    return Request(own.request.role, Prompt(text, before.system, before.max_tokens))


def synthesis(task: Task, options: TeamOptions, views: Sequence[Rated]) -> Request:
    lines = [
        f"The {view.draft.request.role}'s draft, weight {share:.2f}: {quoted(view.draft.text)}"
        for view, share in zip(views, shares(views), strict=True)
    ]
    text = (
        "\n".join(lines) + "\n\nMerge these drafts into one answer to the task below. Keep what "
        "they agree on. Where they differ, trust the greater weight. Do not mention the drafts."
        f"\n\n{task.prompt}"
    )
    return Request(SYNTHESISER, Prompt(text, max_tokens=options.max_tokens))


def shares(views: Sequence[Rated]) -> list[float]:
    """Return each draft's quality × confidence, scaled to add up to 1."""
    total = sum(view.weight for view in views)
    return [view.weight / total if total else 1 / len(views) for view in views]


def final_answer(text: str) -> str:
    """Return what follows the last "Final answer:", or the whole text if there is none."""
    return next((part.strip() for part in reversed(_FINAL.split(text)) if part.strip()), text)
