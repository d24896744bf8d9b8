"""Download pinned models and keep their converted form in the user's cache folder."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

Progress = Callable[[str, int, int], None]
"""A callback that is told what is being downloaded, the bytes done and the bytes in all."""


class ModelUnavailable(Exception):
    """A model could not be downloaded, converted or loaded."""


def converted(
    repo: str,
    revision: str,
    files: Sequence[str],
    convert: Callable[[Path, Path], None],
    progress: Progress | None = None,
) -> Path:
    """Return the folder that `convert(snapshot, out)` filled, making it on first use.

    All the work happens on the calling thread, so Ctrl-C interrupts it. Elsewhere than on the
    main thread, use a daemon thread: being killed midway leaves nothing that looks finished.
    """
    folder = user_cache_path("mashq") / "models" / f"{repo.replace('/', '--')}--{revision}"
    if folder.is_dir():
        return folder
    with explained(f"Could not store {repo}: in {folder.parent}"):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                snapshot = _download(repo, revision, files, progress)
                with explained(f"Could not convert {repo}"):
                    _convert_into(folder, snapshot, convert)
    return folder


@contextmanager
def explained(what: str) -> Iterator[None]:
    """Turn any error into a ModelUnavailable that starts with `what`."""
    try:
        yield
    except ModelUnavailable:
        raise
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ModelUnavailable(f"{what}: {cause}") from error


def _download(repo: str, revision: str, files: Sequence[str], progress: Progress | None) -> Path:
    # Slow to import, and not needed once a model is converted.
    from huggingface_hub import hf_hub_download

    for name in files:
        bar = _silent_bar(f"{repo}/{name}", progress)
        with explained(f"Could not download {name} of {repo}"):
            path = hf_hub_download(repo, name, revision=revision, tqdm_class=bar)
    return Path(path.removesuffix(str(Path(name))))


def _silent_bar(what: str, progress: Progress | None) -> Any:
    """A progress bar class that reports to `progress` instead of drawing."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        n: int

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: int = 1) -> None:
            self.n += n
            if progress:
                progress(what, self.n, self.total or 0)

        def update_transfer(self, *_: Any, **__: Any) -> None:
            """Without this method a Xet download opens a second bar, for network bytes."""

        set_transfer_postfix_str = update_transfer

    return Bar


def _convert_into(folder: Path, snapshot: Path, convert: Callable[[Path, Path], None]) -> None:
    partial = Path(f"{folder}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    convert(snapshot, partial)
    partial.rename(folder)
