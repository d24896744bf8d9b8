"""What was asked and what was measured. Scores and winners are derived, never stored.

A match has no row: it is two or more finished runs that their round sets against each other.
"""

import copy
import uuid
from collections.abc import Iterable
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.db.models.functions import Coalesce
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from matches.scoring import Cost, Floats, Weights, pack
from roster.models import Agent, Endpoint


class Purpose(models.TextChoices):
    """Why a board, a round or a tournament exists. Only rated play reaches the standings."""

    RATED = "rated"
    PRACTICE = "practice"  # an owner tries an agent
    TRAINING = "training"  # a team's routers are fitted
    EXPERIMENT = "experiment"
    RESCORING = "rescoring"  # stored answers are scored by another detector version


class TaskSet(models.Model):
    slug = models.SlugField(max_length=80, unique=True)
    # Until it is published, its passages and the answers to them are shown to admins alone.
    public = models.BooleanField(default=False)
    credit = models.CharField(max_length=300, blank=True)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.slug


class Task(models.Model):
    task_set = models.ForeignKey(TaskSet, models.CASCADE, related_name="tasks")
    key = models.CharField(max_length=200)
    # Empty for a task known only from imported results.
    text = models.TextField(blank=True)
    # The [start, end] in `text` of each chunk, if the passage was given as a list.
    chunks = models.JSONField(default=list, db_default=[], blank=True)
    question = models.TextField(blank=True)
    answers = models.JSONField(default=list, blank=True)
    # The passage holds no answer to the question, so the right reply is to say so.
    unanswerable = models.BooleanField(default=False, db_default=False)
    domain = models.CharField(max_length=60, blank=True)
    difficulty = models.CharField(max_length=60, blank=True)
    # Of the passage and of the question, so that a repeat is found without reading either.
    text_digest = models.CharField(max_length=32, blank=True)
    question_digest = models.CharField(max_length=32, blank=True)
    summarisable = models.BooleanField(default=True)
    practice = models.BooleanField(default=False)
    withdrawn = models.BooleanField(default=False)
    # When it was last withdrawn or restored, which corrects the standings of the past.
    corrected = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task_set", "key"], name="one_task_key")]
        indexes = [
            models.Index(fields=["task_set"], condition=models.Q(withdrawn=True), name="withdrawn"),
            models.Index(fields=["task_set"], condition=models.Q(practice=True), name="practice"),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def chunk_texts(self) -> list[str]:
        return [self.text[start:end] for start, end in self.chunks]


class Board(models.Model):
    """One leaderboard. Its rules are fixed when it is made, all but its detector."""

    KINDS = {
        "summary": "Summaries",
        "qa": "Questions, passage shown",
        "qa-hidden": "Questions, passage hidden",
        "open": "Open-ended cases, marked by a rubric",
    }

    VISIONS = {
        "off": "Off",
        "progress": "A review shows progress",
        "score": "A review shows progress and mean H",
        "full": "A review shows progress, mean H and costs",
    }

    COSTS: dict[Cost, str] = {"mashq": "Compute", "usd": "Dollars"}

    slug = models.SlugField(max_length=60, unique=True)
    task_set = models.ForeignKey(TaskSet, models.PROTECT, related_name="boards")
    kind = models.CharField(max_length=12, choices=KINDS, default="summary")
    # The scores that its standings and its play go by. Null only while the board is being made.
    ranked_by = models.ForeignKey("DetectorVersion", models.SET_NULL, null=True, related_name="+")
    tasks_per_match = models.PositiveIntegerField(default=20)
    review_budget = models.PositiveSmallIntegerField(default=3)
    vision = models.CharField(max_length=10, choices=VISIONS, default="off")
    players_per_match = models.PositiveSmallIntegerField(default=2)
    call_seconds = models.FloatField(default=120)
    alpha = models.FloatField(default=1)
    beta = models.FloatField(default=0.01)
    # What P is made of, unless a visitor asks for the other.
    cost = models.CharField(max_length=5, choices=COSTS, default="mashq", db_default="mashq")

    imported = models.BooleanField(default=False)
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.RATED)
    # To anyone but an admin it does not exist. So it is with every board that is not rated.
    hidden = models.BooleanField(default=False)
    # The season before it, or the board whose answers it scores again.
    previous = models.ForeignKey("self", models.PROTECT, null=True, blank=True, related_name="+")
    closed = models.BooleanField(default=False)
    # Dollars. If it is set, each agent catches up by itself on approval, for no more than this.
    catch_up_budget = models.FloatField(null=True, blank=True)
    # Its fresh tasks as `rounds.recount` last found them, for pages. Drawing counts them anew.
    tasks_left = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)
    # Replaced in the same transaction as anything that can change the standings; see `restamp`.
    stamp = models.UUIDField(default=uuid.uuid4)

    second_opinion = False
    """Whether this object is from `scored_by`, and shows scores that the board does not rank by."""

    def __str__(self) -> str:
        return self.slug

    @property
    def version(self) -> "DetectorVersion":
        assert self.ranked_by
        return self.ranked_by

    @property
    def detector(self) -> str:
        return self.version.name

    @property
    def detector_version(self) -> str:
        return self.version.version

    @property
    def judge(self) -> Endpoint | None:
        return self.version.judge

    @property
    def weights(self) -> Weights:
        return Weights(self.alpha, self.beta)

    def rank_by(self, version: "DetectorVersion") -> None:
        self.ranked_by = version
        self.save(update_fields=["ranked_by"])
        restamp(self.id)
        self.refresh_from_db(fields=["stamp"])

    def scored_by(self, version: "DetectorVersion") -> Self:
        """Return a copy, not to be saved, through which every reader sees that version's scores."""
        seen = copy.copy(self)
        seen.ranked_by, seen.second_opinion = version, version.id != self.ranked_by_id
        return seen

    def runs(self) -> models.QuerySet[Any]:
        """Return its runs that have scores, each with its `measures` and `traits`."""
        return Run.objects.scored(self.ranked_by_id)

    def answers(self) -> models.QuerySet[Any]:
        """Return its answers that have a score, each with its fields as rulings left them."""
        return Answer.objects.corrected(self.ranked_by_id)

    def withdrawn_tasks(self) -> set[int]:
        """Return the ids of the tasks that count in none of this board's runs."""
        tasks = Task.objects.filter(task_set_id=self.task_set_id, withdrawn=True)
        skipped = DetectorVersion.skipped.through.objects.filter(detectorversion=self.ranked_by_id)
        return set(tasks.values_list("id", flat=True).union(skipped.values_list("task")))


class DetectorVersion(models.Model):
    """One version of a detector, by which a board holds scores."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="versions")
    # Both are empty where the scores were imported.
    name = models.CharField(max_length=60, blank=True)
    version = models.CharField(max_length=60, blank=True)
    # For a detector that asks a model: which one, and what else the detector is told.
    # No agent and no other board shares the endpoint's row, so changing it moves nobody else.
    judge = models.ForeignKey(Endpoint, models.PROTECT, null=True, blank=True, related_name="+")
    options = models.JSONField(default=dict, blank=True)
    # Tasks that some agent was not sent. They count for nobody, even once restored.
    skipped = models.ManyToManyField(Task, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["board", "name", "version"], name="one_version")
        ]

    def __str__(self) -> str:
        return f"{self.name} {self.judge}" if self.judge else self.name or "imported scores"


class Round(models.Model):
    """One draw of tasks. Rounds are in order of id."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="rounds")
    name = models.CharField(max_length=100)
    task_ids = models.JSONField()
    # The run ids of each match. Null means that every two runs meet.
    lineups = models.JSONField(null=True, blank=True)
    # Only a rated round uses its tasks up.
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.RATED)
    # Its first entrants are done. Until then no visitor sees its tasks or answers.
    over = models.BooleanField(default=False)
    # Visitors could read its tasks before their set was made private again.
    was_public = models.BooleanField(default=False, db_default=False)
    # Reviewers and former admins who could read some of its tasks, however private they are.
    read_by = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="rounds_read")
    stamp = models.UUIDField(default=uuid.uuid4)

    def __str__(self) -> str:
        return f"round {self.name}"


class RunQuerySet(models.QuerySet["Run"]):
    def scored(self, version: object = models.F("round__board__ranked_by")) -> models.QuerySet[Any]:
        """Keep the runs that have a `Scorecard` of that version, and give them its fields."""
        fields = {name: models.F(f"scorecards__{name}") for name in ("measures", "traits")}
        fields["card"] = models.F("scorecards__id")
        scored: models.QuerySet[Any] = self.filter(scorecards__version=version).annotate(**fields)
        return scored


class Run(models.Model):
    """One agent's play through a round."""

    class State(models.TextChoices):
        OPEN = "open", "Still to finish"
        DONE = "done", "Finished"
        MISSED = "missed", "Stalled at the deadline"  # lowers the agent's completion rate
        DROPPED = "dropped", "Called off"  # through no fault of the agent's

    round = models.ForeignKey(Round, models.CASCADE, related_name="runs")
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="runs")
    # Later tournaments may add runs to a round, so cancelling and voiding go by this.
    job = models.ForeignKey("tournaments.Job", models.CASCADE, null=True, related_name="runs")
    # False in a round that is not rated, and once its tournament is void.
    rated = models.BooleanField(default=True)
    # Tells apart an agent's runs in one imported round.
    label = models.CharField(max_length=100, blank=True)
    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    answered = models.PositiveIntegerField(default=0)
    # Tokens by endpoint, {id: [input, output, cache read, cache write]}, to price it again.
    usage = models.JSONField(default=dict, blank=True)
    # Some token count in it is our estimate.
    estimated = models.BooleanField(default=False)
    finished = models.DateTimeField(null=True, blank=True)

    objects = RunQuerySet.as_manager()
    # Only on a run from `scored`.
    measures: bytes
    traits: bytes


class Step(models.Model):
    """Something that happened in a run, saved as it happened so that a restart replays it."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    position = models.PositiveIntegerField()
    number = models.PositiveSmallIntegerField()
    # `matches.referee.steps.read_step(kind, data)` gives what it holds.
    kind = models.CharField(max_length=10)
    data = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "position", "number"], name="one_step")
        ]


class AnswerQuerySet(models.QuerySet["Answer"]):
    def scored(
        self, version: object = models.F("run__round__board__ranked_by")
    ) -> models.QuerySet[Any]:
        """Keep the answers that have a `Score` of that version, and give them its fields."""
        fields = {name: models.F(f"scores__{name}") for name in Score.FIELDS}
        scored: models.QuerySet[Any] = self.filter(scores__version=version).annotate(**fields)
        return scored

    def corrected(self, version: object) -> models.QuerySet[Any]:
        """Do as `scored`, but put each ruling's H in place of the detector's.

        A ruling above 0 also overturns the verdict that an answer is invalid.
        """
        fields: dict[str, Any] = {name: models.F(f"scores__{name}") for name in Score.FIELDS}
        overturned = {
            "valid": models.Value(True),
            "reason": models.Value("", output_field=models.TextField()),
        }
        for name, value in overturned.items():
            ruled = models.When(dispute__h__gt=0, then=value)
            fields[name] = models.Case(ruled, default=fields[name])
        fields |= {"h": Coalesce("dispute__h", "scores__h"), "detector_h": fields["h"]}
        fields["corrected"] = models.Q(dispute__h__isnull=False)
        found: models.QuerySet[Any] = self.filter(scores__version=version).annotate(**fields)
        return found


class Answer(models.Model):
    """What a finished run handed in for one task, and all that it cost to get there."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="answers", db_index=False)
    task = models.ForeignKey(Task, models.PROTECT, related_name="+")
    text = models.TextField(blank=True)
    # Why there is no answer for any detector to read, such as a call that timed out.
    failure = models.TextField(blank=True)
    # Null is unknown. Only recorded answers can lack calls, tokens or seconds.
    calls = models.FloatField(null=True, blank=True)
    tokens = models.FloatField(null=True, blank=True)
    reviews = models.FloatField()
    seconds = models.FloatField(null=True, blank=True)
    usd = models.FloatField(null=True, blank=True)

    objects = AnswerQuerySet.as_manager()
    # Only on an answer from `scored` or `corrected`.
    h: float
    valid: bool
    reason: str
    claims: list[Any]
    abstained: bool
    corrected: bool

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "task"], name="one_answer")]


class Score(models.Model):
    """What one detector version made of one answer."""

    FIELDS = ("h", "valid", "reason", "claims", "abstained")

    answer = models.ForeignKey(Answer, models.CASCADE, related_name="scores", db_index=False)
    version = models.ForeignKey(DetectorVersion, models.CASCADE, related_name="+", db_index=False)
    h = models.FloatField()
    valid = models.BooleanField()
    reason = models.TextField(blank=True)
    # Per sentence: [[start, end], support, [[start, end] in the passage, ...]].
    claims = models.JSONField(default=list, blank=True)
    abstained = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["answer", "version"], name="one_score")]
        indexes = [models.Index(fields=["answer"], condition=models.Q(valid=False), name="invalid")]


class Scorecard(models.Model):
    """A run's scores by one detector version, packed so that a board loads without its answers.

    A board in memory tells scorecards by their ids, so replace one rather than change it.
    """

    run = models.ForeignKey(Run, models.CASCADE, related_name="scorecards", db_index=False)
    # With an index on this, SQLite would read all of a board's scorecards to find one round's.
    version = models.ForeignKey(DetectorVersion, models.CASCADE, "scorecards", db_index=False)
    # Both have a row for each of `Round.task_ids`, as `scoring.pack` writes it. Their columns are
    # `scoring.FIELDS` and `scoring.TRAITS`.
    measures = models.BinaryField()
    traits = models.BinaryField(default=bytes)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "version"], name="one_scorecard")]

    def replace(self, measures: Floats) -> None:
        """Store it anew with these measures. The caller restamps."""
        self.delete()
        self.measures = pack(measures)
        self.save()


class Dispute(models.Model):
    """An answer whose score was challenged. It is waiting until it has a ruling."""

    answer = models.OneToOneField(Answer, models.CASCADE, related_name="dispute")
    # That of the answer. Without it, SQLite would read all of a board's answers to find its few.
    board = models.ForeignKey(Board, models.CASCADE, related_name="disputes")
    # The agent's owner. Null where an admin corrected the score unasked.
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, "+", null=True, blank=True)
    # For that owner and the admins alone.
    grounds = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)
    # The H that stands in place of every detector version's. Each `Score` stays as it was.
    h = models.FloatField(null=True, blank=True)


class Ruling(models.Model):
    """A line in a board's public log of what admins decided about scores. None is ever changed."""

    class Kind(models.TextChoices):
        CORRECTED = "corrected"
        DISMISSED = "dismissed"
        UNDONE = "undone"

    dispute = models.ForeignKey(Dispute, models.CASCADE, related_name="rulings")
    kind = models.CharField(max_length=10, choices=Kind)
    # The answer's H in the standings.
    before = models.FloatField()
    after = models.FloatField()
    reason = models.TextField()
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, "+")
    at = models.DateTimeField(default=timezone.now)

    @property
    def summary(self) -> str:
        if self.kind == self.Kind.DISMISSED:
            return "A dispute was dismissed"
        done = "corrected" if self.kind == self.Kind.CORRECTED else "put back"
        return f"H was {done} from {self.before:.3f} to {self.after:.3f}"


class JudgeMarks(models.Model):
    """What an LLM judge replied to one request, kept so that no board pays for it again."""

    # Of the judge's address and model, and of the whole request.
    digest = models.CharField(max_length=64, primary_key=True)
    # The fields of `detectors.ballots.Marks`, as a list.
    marks = models.JSONField()


def restamp(board_id: int, round_ids: Iterable[int] = ()) -> None:
    """Outdate whatever any process has cached about a board and about those of its rounds."""
    stamp = uuid.uuid4()
    Board.objects.filter(id=board_id).update(stamp=stamp)
    Round.objects.filter(id__in=list(round_ids)).update(stamp=stamp)


def restamp_boards(**where: object) -> None:
    """Restamp the boards that fit `where`, in order of id so that two callers cannot deadlock."""
    for board_id in sorted(set(Board.objects.filter(**where).values_list("id", flat=True))):
        restamp(board_id)


@receiver(post_save, sender=Agent)
def _restamp_after_change(instance: Agent, created: bool, **_: object) -> None:
    """Who is ranked depends on each agent's state, and `roster` knows nothing of boards."""
    if not created:
        restamp_boards(rounds__runs__agent=instance)
