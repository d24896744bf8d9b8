"""Scripted LLM judges, for a MockEndpoint."""

import json

from tests.support.mock_endpoint import prompt_of


def form_of(body, mark):
    """The form at the end of the judge's instructions, with `mark(key)` in each blank."""
    blank = json.loads(body["messages"][0]["content"].splitlines()[-1].replace("?", "null"))
    return {key: value or mark(key) for key, value in blank.items()}


def material_of(body):
    return json.loads(prompt_of(body))


def marking(mark):
    return lambda body: json.dumps(form_of(body, lambda key: mark))


def doubting(word):
    """Gives 10 to each sentence that holds the word, which it quotes, and 90 to all else."""

    def respond(body):
        sentences = material_of(body)["answer"]
        form = form_of(body, lambda key: 10 if word in sentences.get(key, "") else 90)
        return json.dumps(form | {f"{key} quote": word for key in form if form[key] == 10})

    return respond


def flags(mock):
    return "--detector", "judge", "--judge-url", mock.url, "--judge-model", "arbiter"
