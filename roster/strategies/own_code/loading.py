"""Import the operator's own function or Strategy subclass, and tell when its code has changed."""

import ast
import hashlib
import importlib
import inspect
import re
import sys
import textwrap
import threading
import traceback
from collections.abc import Iterator
from functools import reduce
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import Any

from roster.errors import Refused

_NAME = re.compile(r"(\w+(?:\.\w+)*):(\w+(?:\.\w+)*)")
_OURS = ("mashq", "leaderboard", "tournaments", "matches", "roster")  # the folder may be our clone

Sources = dict[str, tuple[Path, str]]
"""The file and the source of each of some modules, by name."""

_run_here: dict[str, tuple[Sources, ModuleType]] = {}
_last_read: Sources = {}
_importing = threading.Lock()


def name_of(code: Any) -> str:
    return f"{code.__module__}:{getattr(code, '__qualname__', '')}"


def load(name: str, folder: str) -> tuple[Any, str]:
    """Return what `module:attribute` names, and a digest of its module's code.

    A module in `folder` is preferred to an installed one. Its code includes the modules there that
    it imports, and it is run again if any has been edited.
    """
    if len(name) > 200 or not (found := _NAME.fullmatch(name)):
        raise Refused("strategy: name your own code as module:function, at its module's top level")
    path = Path(folder, *found[1].split(".")).with_suffix(".py")
    try:
        with _importing:
            if folder and folder not in sys.path:
                sys.path.append(folder)  # last, so that it hides no package that we use
            importlib.invalidate_caches()
            beside = _with_helpers(found[1], path, folder) if folder and path.is_file() else {}
            module = _run(found[1], beside) if beside else importlib.import_module(found[1])
        code = reduce(getattr, found[2].split("."), module)
    except (Exception, SystemExit) as error:
        cause = "".join(traceback.format_exception_only(error)).strip()
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = f" (line {frames[-1].lineno} of {path.name})" if frames else ""
        raise Refused(f"strategy: {name} cannot be loaded{line}: {cause}") from None
    sources = [source for _, (_, source) in sorted(beside.items())] or [_source(module, code)]
    return code, _digest(sources)


def _with_helpers(name: str, path: Path, folder: str) -> Sources:
    """Read a module, and each in the folder that it imports, directly or not."""
    sources: Sources = {}
    unread = {name: path}
    while unread:
        name, path = unread.popitem()
        sources[name] = path, path.read_text(encoding="utf-8-sig")
        package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        for helper in set(_imports(ast.parse(sources[name][1], path), package)) - sources.keys():
            stem = Path(folder, *helper.split("."))
            files = filter(Path.is_file, [stem / "__init__.py", stem.with_suffix(".py")])
            if helper.partition(".")[0] not in _OURS and (file := next(files, None)):
                unread[helper] = file
    return sources


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    """Yield every name in an import statement that could be a module's."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = []
            if isinstance(node, ast.ImportFrom):
                above = package.rsplit(".", node.level - 1)[0] if node.level else ""
                base = [*filter(None, [above, node.module])]
            for alias in node.names:
                yield from accumulate(".".join([*base, alias.name]).split("."), "{}.{}".format)


def _run(name: str, sources: Sources) -> ModuleType:
    """Run a file as a module, from its source: cached bytecode can miss a quick edit."""
    (path, source), earlier = sources[name], _run_here.get(name)
    if earlier and earlier[0] == sources:
        return earlier[1]
    _forget_if_edited({other: each for other, each in sources.items() if other != name})
    taken = sys.modules.get(name)
    if taken and not earlier and Path(getattr(taken, "__file__", None) or "").resolve() != path:
        raise ImportError(f"another module has the name {name}, so rename {path.name}")
    module = sys.modules[name] = ModuleType(name)
    module.__file__, module.__package__ = str(path), name.rpartition(".")[0]
    exec(compile(source, path, "exec"), vars(module))
    _run_here[name] = sources, module
    return module


def _forget_if_edited(helpers: Sources) -> None:
    """If one has changed, have every helper imported afresh, since others may hold its values."""
    if any(_last_read.get(name, now) != now for name, now in helpers.items()):
        for name, (path, _) in _last_read.items():
            if getattr(sys.modules.get(name), "__file__", None) == str(path):
                del sys.modules[name]
    _last_read.update(helpers)


def _source(module: ModuleType, code: Any) -> str:
    """Return a module's source. In a script or a notebook, only the code's own source counts."""
    try:
        return textwrap.dedent(inspect.getsource(code if module.__name__ == "__main__" else module))
    except (OSError, TypeError):
        return ""


def _digest(sources: list[str]) -> str:
    """Digest code without its comments and layout, which change nothing."""
    code = "\0".join(ast.unparse(ast.parse(source)) for source in sources)
    return hashlib.sha256(code.encode()).hexdigest()[:16]
