import pytest
from django.contrib.auth.models import User
from django.test import Client

from matches.boards import create_board
from matches.models import TaskSet
from tests.support.managing import make_agent
from tests.support.playing import run, write_passages


@pytest.fixture
def admin(db):
    return User.objects.create(username="admin", is_staff=True)


@pytest.fixture
def staff(admin):
    client = Client()
    client.force_login(admin)
    return client


@pytest.fixture
def task_set(db, tmp_path):
    run(
        "import_tasks",
        write_passages(tmp_path / "passages.jsonl", 23),
        "--name",
        "harbours",
        "--public",
    )
    return TaskSet.objects.get(slug="harbours")


@pytest.fixture
def board(task_set):
    return create_board("news", task_set, "lexical", tasks_per_match=4)


@pytest.fixture
def agents(db):
    return [make_agent("priced", input_price=10, output_price=10), make_agent("unpriced")]
