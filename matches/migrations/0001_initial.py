import django.db.models.deletion
import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('roster', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='TaskSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(max_length=80, unique=True)),
                ('public', models.BooleanField(default=True)),
                ('credit', models.CharField(blank=True, max_length=300)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Board',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(max_length=60, unique=True)),
                ('kind', models.CharField(choices=[('summary', 'Summaries'), ('qa', 'Questions, passage shown'), ('qa-hidden', 'Questions, passage hidden'), ('open', 'Open-ended cases, marked by a rubric')], default='summary', max_length=12)),
                ('detector', models.CharField(blank=True, max_length=60)),
                ('detector_version', models.CharField(blank=True, max_length=60)),
                ('detector_options', models.JSONField(blank=True, default=dict)),
                ('tasks_per_match', models.PositiveIntegerField(default=20)),
                ('review_budget', models.PositiveSmallIntegerField(default=3)),
                ('vision', models.CharField(choices=[('off', 'Off'), ('progress', 'A review shows progress'), ('score', 'A review shows progress and mean H'), ('full', 'A review shows progress, mean H and costs')], default='off', max_length=10)),
                ('players_per_match', models.PositiveSmallIntegerField(default=2)),
                ('call_seconds', models.FloatField(default=120)),
                ('alpha', models.FloatField(default=1)),
                ('beta', models.FloatField(default=0.01)),
                ('imported', models.BooleanField(default=False)),
                ('hidden', models.BooleanField(default=False)),
                ('closed', models.BooleanField(default=False)),
                ('tasks_left', models.PositiveIntegerField(default=0)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('stamp', models.UUIDField(default=uuid.uuid4)),
                ('judge', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='roster.endpoint')),
                ('previous', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='matches.board')),
                ('task_set', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='boards', to='matches.taskset')),
            ],
        ),
        migrations.CreateModel(
            name='Round',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('task_ids', models.JSONField()),
                ('lineups', models.JSONField(blank=True, null=True)),
                ('rated', models.BooleanField(default=True)),
                ('practice', models.BooleanField(default=False)),
                ('over', models.BooleanField(default=False)),
                ('stamp', models.UUIDField(default=uuid.uuid4)),
                ('board', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='matches.board')),
            ],
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(blank=True, max_length=100)),
                ('state', models.CharField(choices=[('open', 'Still to finish'), ('done', 'Finished'), ('missed', 'Stalled at the deadline'), ('dropped', 'Called off')], default='open', max_length=8)),
                ('answered', models.PositiveIntegerField(default=0)),
                ('measures', models.BinaryField(default=bytes)),
                ('usage', models.JSONField(blank=True, default=dict)),
                ('estimated', models.BooleanField(default=False)),
                ('finished', models.DateTimeField(blank=True, null=True)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='runs', to='roster.agent')),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='matches.round')),
            ],
        ),
        migrations.CreateModel(
            name='Task',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=200)),
                ('text', models.TextField(blank=True)),
                ('question', models.TextField(blank=True)),
                ('answers', models.JSONField(blank=True, default=list)),
                ('domain', models.CharField(blank=True, max_length=60)),
                ('difficulty', models.CharField(blank=True, max_length=60)),
                ('text_digest', models.CharField(blank=True, max_length=32)),
                ('question_digest', models.CharField(blank=True, max_length=32)),
                ('summarisable', models.BooleanField(default=True)),
                ('practice', models.BooleanField(default=False)),
                ('withdrawn', models.BooleanField(default=False)),
                ('task_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tasks', to='matches.taskset')),
            ],
        ),
        migrations.CreateModel(
            name='Step',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField()),
                ('number', models.PositiveSmallIntegerField()),
                ('kind', models.CharField(max_length=10)),
                ('data', models.JSONField()),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='steps', to='matches.run')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('run', 'position', 'number'), name='one_step')],
            },
        ),
        migrations.CreateModel(
            name='Answer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text', models.TextField(blank=True)),
                ('valid', models.BooleanField()),
                ('reason', models.TextField(blank=True)),
                ('h', models.FloatField()),
                ('calls', models.FloatField()),
                ('tokens', models.FloatField()),
                ('reviews', models.FloatField()),
                ('seconds', models.FloatField()),
                ('usd', models.FloatField(blank=True, null=True)),
                ('claims', models.JSONField(blank=True, default=list)),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='answers', to='matches.run')),
                ('task', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='matches.task')),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('valid', False)), fields=['task'], name='refused')],
                'constraints': [models.UniqueConstraint(fields=('run', 'task'), name='one_answer')],
            },
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(condition=models.Q(('withdrawn', True)), fields=['task_set'], name='withdrawn'),
        ),
        migrations.AddIndex(
            model_name='task',
            index=models.Index(condition=models.Q(('practice', True)), fields=['task_set'], name='practice'),
        ),
        migrations.AddConstraint(
            model_name='task',
            constraint=models.UniqueConstraint(fields=('task_set', 'key'), name='one_task_key'),
        ),
    ]
