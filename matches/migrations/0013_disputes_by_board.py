from django.db import migrations, models


def name_boards(apps, schema_editor):
    answers = apps.get_model("matches", "Answer").objects.filter(id=models.OuterRef("answer"))
    board = models.Subquery(answers.values("run__round__board"))
    apps.get_model("matches", "Dispute").objects.update(board=board)


def board_field(**options):
    return models.ForeignKey("matches.board", models.CASCADE, related_name="disputes", **options)


class Migration(migrations.Migration):
    dependencies = [("matches", "0012_scorecard_index")]

    operations = [
        migrations.AddField("dispute", "board", board_field(null=True)),
        migrations.RunPython(name_boards, migrations.RunPython.noop),
        migrations.AlterField("dispute", "board", board_field()),
    ]
