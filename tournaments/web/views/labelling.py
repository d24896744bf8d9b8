"""The pages on which a reviewer labels a board's sample, one answer at a time."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from matches.files.labels import WORDS, word_for
from matches.models import Board
from tournaments.review import blind, labels, samples
from tournaments.web.forms.review import LabelForm
from tournaments.web.views.access import signed_in, user_of


@signed_in
def next_answer(request: HttpRequest, slug: str) -> HttpResponse:
    """Go to the first answer that the user has not labelled, or say that none is left."""
    board = _board(request, slug)
    sample = samples.sample_of(board)
    if first := sample.exclude(labels__reviewer=user_of(request).username).first():
        return redirect("label", slug, first.key)
    context = {"board": board, "total": sample.count(), "previous": sample.last()}
    return render(request, "tournaments/review/done.html", context)


@signed_in
def label(request: HttpRequest, slug: str, key: str) -> HttpResponse:
    board, user = _board(request, slug), user_of(request)
    sample = samples.sample_of(board)
    sampled = get_object_or_404(sample.select_related("answer__task"), key=key)
    earlier, following = sample.filter(id__lt=sampled.id), sample.filter(id__gt=sampled.id).first()
    if (form := LabelForm(request.POST)).is_valid():
        labels.give(sampled, user, WORDS[form.cleaned_data["label"]])
        return redirect("label-next", slug)
    own = labels.labels_of(board).filter(reviewer=user.username)
    given = own.filter(sampled=sampled).first()
    task, text = sampled.answer.task, sampled.answer.text
    # The template gets the texts and not the answer, so that it cannot show an agent or a score.
    context = {
        "board": board,
        "question": blind.QUESTIONS[board.kind],
        "task": task,
        "text": text,
        "statements": blind.statements(text, task),
        "given": given and word_for(given.faithful),
        "number": earlier.count() + 1,
        "done": own.count(),
        "total": sample.count(),
        "previous": earlier.values("key").last(),
        "following": following and following.key,
    }
    return render(request, "tournaments/review/label.html", context)


def _board(request: HttpRequest, slug: str) -> Board:
    board = get_object_or_404(Board, slug=slug)
    if not samples.may_review(board, user_of(request)):
        raise Http404
    return board
