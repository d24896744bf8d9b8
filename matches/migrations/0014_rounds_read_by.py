from django.conf import settings
from django.db import migrations, models


def note_reviewers(apps, schema_editor):
    users, rounds = apps.get_model(settings.AUTH_USER_MODEL), apps.get_model("matches", "Round")
    for board in apps.get_model("matches", "Board").objects.exclude(draws=None):
        labellers = board.draws.values("answers__labels__reviewer")
        named = models.Q(reviewing__board=board) | models.Q(username__in=labellers)
        readers = list(users.objects.filter(named).distinct())
        for round_ in rounds.objects.filter(runs__answers__sampled__draw__board=board).distinct():
            round_.read_by.add(*readers)


class Migration(migrations.Migration):
    dependencies = [
        ("matches", "0013_disputes_by_board"),
        ("tournaments", "0011_review"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            "round",
            "read_by",
            models.ManyToManyField(related_name="rounds_read", to=settings.AUTH_USER_MODEL),
        ),
        migrations.RunPython(note_reviewers, migrations.RunPython.noop),
    ]
