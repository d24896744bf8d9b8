"""Experiments. Their runs are ordinary ones, in unrated rounds on hidden boards."""

from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models
from django.urls import reverse

from matches.models import TaskSet

if TYPE_CHECKING:
    from tournaments.experiments.design import Design


class Experiment(models.Model):
    slug = models.SlugField(max_length=60, unique=True)
    name = models.CharField(max_length=100, blank=True)
    # Its results are shown to admins alone.
    private = models.BooleanField(default=False)
    task_set = models.ForeignKey(TaskSet, models.PROTECT, related_name="+")
    # As its file last described it.
    stored_design = models.JSONField()
    updated = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return self.name or self.slug

    def get_absolute_url(self) -> str:
        return reverse("experiment", args=[self.slug])

    @cached_property
    def design(self) -> "Design":
        from tournaments.experiments.design import Design  # pydantic would slow every command

        return Design.model_validate(self.stored_design)
