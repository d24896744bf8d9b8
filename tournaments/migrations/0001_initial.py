import django.db.models.deletion
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('matches', '0001_initial'),
        ('roster', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Heartbeat',
            fields=[
                ('name', models.CharField(max_length=100, primary_key=True, serialize=False)),
                ('role', models.CharField(max_length=20)),
                ('seen', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Notice',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('address', models.EmailField(max_length=254)),
                ('subject', models.CharField(max_length=200)),
                ('body', models.TextField()),
                ('due', models.DateTimeField(default=django.utils.timezone.now)),
                ('attempts', models.PositiveSmallIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Check',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('endpoint', models.JSONField()),
                ('state', models.CharField(choices=[('waiting', 'Waiting for a worker'), ('running', 'Calling the endpoint'), ('done', 'Done')], db_index=True, default='waiting', max_length=8)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('finding', models.JSONField(blank=True, null=True)),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Experiment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(max_length=60, unique=True)),
                ('name', models.CharField(blank=True, max_length=100)),
                ('private', models.BooleanField(default=False)),
                ('stored_design', models.JSONField()),
                ('updated', models.DateTimeField(auto_now=True)),
                ('task_set', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='matches.taskset')),
            ],
        ),
        migrations.CreateModel(
            name='Recurrence',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('cron', models.CharField(max_length=100)),
                ('zone', models.CharField(max_length=60)),
                ('rounds', models.PositiveIntegerField()),
                ('budget', models.FloatField(blank=True, null=True)),
                ('time_allowed', models.DurationField()),
                ('next_at', models.DateTimeField(blank=True, null=True)),
                ('board', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='recurrences', to='matches.board')),
            ],
        ),
        migrations.CreateModel(
            name='Token',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=60)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('used', models.DateTimeField(blank=True, null=True)),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='api_tokens', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Tournament',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('seed', models.BigIntegerField(default=0)),
                ('practice', models.BooleanField(default=False)),
                ('fingerprint', models.CharField(blank=True, max_length=64)),
                ('state', models.CharField(choices=[('scheduled', 'Scheduled'), ('running', 'Running'), ('paused', 'Paused'), ('finished', 'Finished'), ('cancelled', 'Cancelled'), ('void', 'Void')], default='scheduled', max_length=10)),
                ('starts', models.DateTimeField(default=django.utils.timezone.now)),
                ('deadline', models.DateTimeField()),
                ('paused', models.DateTimeField(blank=True, null=True)),
                ('budget', models.FloatField(blank=True, null=True)),
                ('finished', models.DateTimeField(blank=True, null=True)),
                ('board', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tournaments', to='matches.board')),
                ('recurrence', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, to='tournaments.recurrence')),
                ('rounds', models.ManyToManyField(related_name='tournaments', to='matches.round')),
            ],
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('waiting', 'Waiting for a worker'), ('running', 'Playing'), ('stalled', 'Stalled'), ('done', 'Done')], db_index=True, default='waiting', max_length=8)),
                ('since', models.DateTimeField(default=django.utils.timezone.now)),
                ('status', models.CharField(blank=True, max_length=300)),
                ('detail', models.TextField(blank=True)),
                ('our_fault', models.BooleanField(default=False)),
                ('stalls', models.PositiveIntegerField(default=0)),
                ('retry_at', models.DateTimeField(blank=True, null=True)),
                ('first_tries', models.JSONField(blank=True, default=dict)),
                ('worker', models.CharField(blank=True, max_length=100)),
                ('lease_ends', models.DateTimeField(blank=True, null=True)),
                ('attempt', models.PositiveIntegerField(default=0)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='jobs', to='roster.agent')),
                ('tournament', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='jobs', to='tournaments.tournament')),
            ],
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('text', models.TextField()),
                ('actor', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL)),
                ('tournament', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='events', to='tournaments.tournament')),
            ],
        ),
        migrations.CreateModel(
            name='SecondScore',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('detector', models.CharField(max_length=130)),
                ('measures', models.BinaryField()),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='second_scores', to='matches.run')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('run', 'detector'), name='one_second_score')],
            },
        ),
        migrations.CreateModel(
            name='Spend',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField(db_index=True)),
                ('model', models.CharField(blank=True, max_length=200)),
                ('price', models.JSONField(blank=True, null=True)),
                ('usd', models.FloatField(blank=True, null=True)),
                ('calls', models.BigIntegerField()),
                ('tokens', models.BigIntegerField()),
                ('failed_attempts', models.BigIntegerField()),
                ('non_answers', models.BigIntegerField()),
                ('last_error', models.TextField(blank=True)),
                ('endpoint', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='spend', to='roster.endpoint')),
                ('job', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='spend', to='tournaments.job')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('job', 'endpoint', 'day', 'model'), name='one_spend')],
            },
        ),
        migrations.AddConstraint(
            model_name='job',
            constraint=models.UniqueConstraint(fields=('tournament', 'agent'), name='one_entry'),
        ),
    ]
