import threading
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest

from roster.calls import Prompt, Target
from roster.local import chat, cpu, hub
from roster.protocols.client import Caller
from tests.support.calling import ask_all


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    names = []

    def download(repo, name, revision, tqdm_class):
        names.append(name)
        if name == "absent":
            raise OSError("no network")
        with tqdm_class(total=8) as bar:
            bar.update(8)
        return str(tmp_path / name)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "user_cache_path", lambda name: tmp_path / name)
    return names


def write(snapshot, out):
    (out / "model").touch()


def local(**options):
    return Caller(Target("local", "", "SmolLM2-135M", **options), timeout=120)


def test_a_model_is_fetched_once_and_silently(downloads, capsys):
    seen = []

    def fetch(_):
        return hub.converted("a/b", "1", ["w"], write, lambda *report: seen.append(report))

    with ThreadPoolExecutor(4) as pool:
        [folder] = set(pool.map(fetch, range(4)))
    assert (folder / "model").exists() and downloads == ["w"] and seen == [("a/b/w", 8, 8)]
    assert capsys.readouterr() == ("", "")


def test_failures_are_explained_and_leave_nothing_finished(downloads):
    with pytest.raises(hub.ModelUnavailable, match="download absent of a/b: no network"):
        hub.converted("a/b", "1", ["absent"], write)
    with pytest.raises(hub.ModelUnavailable, match="convert a/b"):
        hub.converted("a/b", "1", ["w"], lambda snapshot, out: (out / "x").read_text())
    assert (hub.converted("a/b", "1", ["w"], write) / "model").exists()


def test_turns_come_in_the_order_asked():
    order, threads = [], []

    def take(number):
        with cpu.turn():
            order.append(number)

    with cpu.turn():
        for number in range(4):
            threads.append(threading.Thread(target=take, args=[number]))
            threads[-1].start()
            while len(cpu._queue) < number + 2:
                threads[-1].join(0.001)
        assert not order
    take("again")
    assert order == [0, 1, 2, 3, "again"]


def test_threads_can_be_chosen(monkeypatch):
    monkeypatch.setenv("MASHQ_THREADS", "3")
    assert cpu.threads() == 3
    monkeypatch.setenv("MASHQ_THREADS", "0")
    with pytest.raises(ValueError, match="MASHQ_THREADS"):
        cpu.threads()


def test_short_names_resolve():
    repo = "HuggingFaceTB/SmolLM2-360M-Instruct"
    assert chat.resolve("smollm2-360m") == chat.resolve(repo) == repo
    with pytest.raises(ValueError, match="choose SmolLM2-135M or SmolLM2-360M"):
        chat.resolve("other/SmolLM2-360M")


def test_a_stranger_cannot_use_a_local_model():
    assert ask_all(local(), "task")[0].needs_owner


@pytest.mark.models
def test_the_real_model_answers():
    question = Prompt("What is the capital of France?")
    prompts = (
        question,
        question,
        "word " * 9000,
        Prompt(question.text, parameters={"max_tokens": 2}),
    )
    first, again, too_long, cut = ask_all(local(trusted=True), *prompts)
    assert not cut.text and "(max_tokens = 2)" in cut.failure
    assert "Paris" in first.text and again.text == first.text
    assert first.usage.input == 37 and first.usage.output and not first.estimated
    assert too_long.text == "" and "tokens" in too_long.failure


@pytest.mark.parametrize(
    ("files", "threads"),
    [
        ({"cpu.max": "250000 100000"}, 2),
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_threads_keep_to_a_containers_quota(monkeypatch, tmp_path, files, threads):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.delenv("MASHQ_THREADS")
    monkeypatch.setattr(cpu, "CGROUP", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    assert cpu.threads() == threads
    monkeypatch.setenv("MASHQ_THREADS", "")
    cpu.share_machine()
    assert cpu.threads() == (1 if threads == 8 else threads)
