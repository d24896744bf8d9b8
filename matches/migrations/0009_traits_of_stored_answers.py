from django.db import migrations

from matches import scoring
from matches.checks.copying import copied_share
from matches.text import word_count


def measure_stored_answers(apps, schema_editor):
    """Give each scorecard that release 0.1.0 stored the traits of its answers."""
    cards = apps.get_model("matches", "Scorecard").objects.filter(traits=b"")
    scores = apps.get_model("matches", "Score").objects
    tasks = apps.get_model("matches", "Task").objects
    rounds = apps.get_model("matches", "Round").objects.filter(id__in=cards.values("run__round"))
    for round_id, task_ids in list(rounds.values_list("id", "task_ids")):
        passages = dict(tasks.filter(id__in=task_ids).values_list("id", "text"))
        of_round = cards.filter(run__round=round_id).values_list("id", "run", "version")
        for card_id, run_id, version_id in list(of_round):
            own = scores.filter(answer__run=run_id, version=version_id)
            rows = own.values_list("answer__task", "answer__text", "claims")
            found = {task: _traits(passages[task], text, claims) for task, text, claims in rows}
            traits = [found.get(task, [None] * 5) for task in task_ids]
            cards.filter(id=card_id).update(traits=scoring.pack(traits))


def _traits(passage, text, claims):
    return [
        word_count(text) if text else None,
        copied_share(passage, text) if passage and text else None,
        any(support < 0.5 for _, support, _ in claims) if claims else None,
        None,  # that release did not look for bluffs or dodges
        None,
    ]


class Migration(migrations.Migration):
    dependencies = [("matches", "0008_cost_and_corrections")]
    operations = [migrations.RunPython(measure_stored_answers, migrations.RunPython.noop)]
