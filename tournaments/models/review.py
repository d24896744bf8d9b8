"""A board's review by people: a random sample of its answers, and the labels given to them."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from matches.models import Answer, Board


class Reviewer(models.Model):
    """A user who may read and label a board's sample without being an admin."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="reviewers")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="reviewing")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["board", "user"], name="one_reviewer")]


class Draw(models.Model):
    """One addition to a board's sample."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="draws")
    seed = models.BigIntegerField()
    size = models.PositiveIntegerField()
    # The number of answers that it was drawn from.
    population = models.PositiveIntegerField()
    at = models.DateTimeField(default=timezone.now)


class SampledAnswer(models.Model):
    """An answer in a sample. The order of ids is the random order in which they are labelled."""

    draw = models.ForeignKey(Draw, models.CASCADE, related_name="answers")
    answer = models.OneToOneField(Answer, models.CASCADE, related_name="sampled")
    # Its name in addresses and files, which tells nothing of its agent.
    key = models.CharField(max_length=20, db_index=True)


class Label(models.Model):
    """What one reviewer made of one sampled answer."""

    sampled = models.ForeignKey(SampledAnswer, models.CASCADE, related_name="labels")
    # A username, or the name that an imported file gave.
    reviewer = models.CharField(max_length=150)
    # Null if the reviewer could not tell.
    faithful = models.BooleanField(null=True)
    # It came from a file, so the site cannot vouch that it was given blind.
    imported = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sampled", "reviewer"], name="one_label")]
