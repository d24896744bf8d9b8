from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('tournaments', '0008_cost_and_corrections'),
    ]

    operations = [
        migrations.AddField(
            model_name='job',
            name='through_round',
            field=models.BigIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='recurrence',
            name='contenders_only',
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name='recurrence',
            name='settle',
            field=models.PositiveSmallIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='tournament',
            name='contenders_only',
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name='tournament',
            name='most_rounds',
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='tournament',
            name='outcome',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='tournament',
            name='settle',
            field=models.PositiveSmallIntegerField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name='job',
            name='state',
            field=models.CharField(choices=[('waiting', 'Waiting for a worker'), ('running', 'Playing'), ('resting', "Waiting for the others' results"), ('stalled', 'Stalled'), ('done', 'Done')], db_index=True, default='waiting', max_length=8),
        ),
    ]
