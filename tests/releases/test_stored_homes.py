import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.support.playing import run
from tests.support.processes import environment, mashq
from tests.support.store_release import KEY

READ_THE_REST = """
from django.test import Client
from matches.models import Round, Step
from matches.referee.steps import read_step
from roster.keys import unseal
from roster.models import Endpoint
steps = [read_step(step.kind, step.data) for step in Step.objects.all()]
match = "-".join(map(str, Round.objects.first().lineups[0]))
page = Client(HTTP_HOST="localhost").get(f"/matches/{match}/").content.decode()
key = unseal(Endpoint.objects.last().sealed_key)
print(len({step.kind for step in steps}), "Quay" in page, key)
"""


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_home_of_each_release_opens_whole(tmp_path, release):
    ZipFile(Path(__file__).with_name(f"{release}.zip")).extractall(tmp_path)
    env = environment(tmp_path)
    exported = mashq(env, "export_results", "--board", "news").stdout.splitlines()
    stored = (tmp_path / "results.jsonl").read_text().splitlines()
    assert len(exported) == len(stored) > 50
    for now, then in zip(exported, stored, strict=True):
        assert json.loads(now).items() >= json.loads(then).items()
    assert mashq(env, "shell", "-v0", "-c", READ_THE_REST).stdout.split() == ["6", "True", KEY]


@pytest.mark.django_db
def test_the_migrations_are_those_of_the_models():
    assert "No changes" in run("makemigrations", "--check", "--dry-run")
