import pytest

from roster.protocols.failures import Failure, plain_failure

# Spelt out, because databases hold these words however the code comes to write them.
STORED = {
    "There was no complete reply within 120 s.": "The call timed out.",
    "There was no answer within 120 s.": "The call timed out.",
    "A content filter stopped the prompt. HTTP 400: private": "A content filter stopped the call.",
    "The model refused: private": "The model refused.",
    "The agent rejected the task. private": "The model refused.",
    "The answer was empty.": "The answer was empty.",
    "The answer is empty.": "The answer was empty.",
    "The move could not be read: private.": "The move could not be read.",
    "The request was rejected. HTTP 400: private": "The request was rejected.",
    "The prompt has 9000 tokens, and only 7892 fit.": "The request was rejected.",
    "The server failed. HTTP 500: private": "The server failed.",
    "The server is overloaded. HTTP 529: private": "The server failed.",
    "The rate limit was reached. HTTP 429: private": "The rate limit was reached.",
    "Its own code raised KeyError.": "Its own code failed.",
    "No answer was handed in.": "No answer was handed in.",
    "The key was not accepted. HTTP 401: private": "The call failed.",
}


@pytest.mark.parametrize(("stored", "label"), STORED.items())
def test_a_stored_message_keeps_its_label(stored, label):
    assert plain_failure(stored) == label


@pytest.mark.parametrize("kind", Failure)
def test_every_kind_has_a_label_without_the_endpoints_words(kind):
    label = plain_failure(f"{kind} private")
    assert label != "The call failed."
    assert "private" not in label
