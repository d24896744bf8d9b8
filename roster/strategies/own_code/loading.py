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
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from roster.errors import Refused

_NAME = re.compile(r"(\w+(?:\.\w+)*):(\w+(?:\.\w+)*)")
_run_here: dict[str, tuple[Path, str, ModuleType]] = {}
_importing = threading.Lock()


def name_of(code: Any) -> str:
    return f"{code.__module__}:{getattr(code, '__qualname__', '')}"


def load(name: str, folder: str) -> tuple[Any, str]:
    """Return what `module:attribute` names, and a digest of its module's code.

    A module in `folder` is preferred to an installed one, and is run again if it has been edited.
    """
    if len(name) > 200 or not (found := _NAME.fullmatch(name)):
        raise Refused("strategy: name your own code as module:function, at its module's top level")
    path = Path(folder, *found[1].split(".")).with_suffix(".py")
    try:
        with _importing:
            if folder and folder not in sys.path:
                sys.path.append(folder)  # last, so that it hides no package that we use
            importlib.invalidate_caches()
            beside = folder and path.is_file()
            module = _run(found[1], path) if beside else importlib.import_module(found[1])
        code = reduce(getattr, found[2].split("."), module)
    except (Exception, SystemExit) as error:
        cause = "".join(traceback.format_exception_only(error)).strip()
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = f" (line {frames[-1].lineno} of {path.name})" if frames else ""
        raise Refused(f"strategy: {name} cannot be loaded{line}: {cause}") from None
    return code, _digest(_run_here[found[1]][1] if beside else _source(module, code))


def _run(name: str, path: Path) -> ModuleType:
    """Run a file as a module, from its source: cached bytecode can miss a quick edit."""
    source, earlier = path.read_text(encoding="utf-8-sig"), _run_here.get(name)
    if earlier and earlier[:2] == (path, source):
        return earlier[2]
    taken = sys.modules.get(name)
    if taken and not earlier and Path(getattr(taken, "__file__", None) or "").resolve() != path:
        raise ImportError(f"another module has the name {name}, so rename {path.name}")
    module = sys.modules[name] = ModuleType(name)
    module.__file__, module.__package__ = str(path), name.rpartition(".")[0]
    exec(compile(source, path, "exec"), vars(module))
    _run_here[name] = path, source, module
    return module


def _source(module: ModuleType, code: Any) -> str:
    """Return a module's source. In a script or a notebook, only the code's own source counts."""
    try:
        return textwrap.dedent(inspect.getsource(code if module.__name__ == "__main__" else module))
    except (OSError, TypeError):
        return ""


def _digest(source: str) -> str:
    """Digest code without its comments and layout, which change nothing."""
    return hashlib.sha256(ast.unparse(ast.parse(source)).encode()).hexdigest()[:16]
