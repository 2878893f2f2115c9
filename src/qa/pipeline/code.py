"""Digests of the code that a stage runs, blind to comments, docstrings and layout."""

import ast
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from qa.errors import UserError
from qa.files import digest
from qa.paths import PACKAGE, SCRIPTS

# These cannot change what a stage produces, except through settings, which are in its recipe already.
INERT = (
    "qa.config",
    "qa.errors",
    "qa.files",
    "qa.progress",
    "qa.pipeline.store",
    "qa.train.monitor",
    "qa.pipeline.job",
    "qa.pipeline.layout",
)
# A script named tokenize.py would hide the standard library's module.
_SCRIPT_NAMES = {"tokenize": "make_windows"}


def code_digest(script: str, named: Iterable[str] = (), skip: tuple[str, ...] = ()) -> str:
    """Cover a script, the modules that the config has `named`, and all of `qa` that they import."""
    own, imports = _parse(SCRIPTS / f"{_SCRIPT_NAMES.get(script, script)}.py")
    digests, waiting = {script: own}, [*imports, *named]
    while waiting:
        module = waiting.pop()
        ignored = any(module == name or module.startswith(f"{name}.") for name in INERT + skip)
        if module not in digests and not ignored and (path := _locate(module)):
            digests[module], imports = _parse(path)
            waiting += imports
    return digest(digests)


@cache
def _locate(module: str) -> Path | None:
    top, *rest = module.split(".")
    if top == "qa":
        path = PACKAGE.joinpath(*rest).with_suffix(".py")
        return path if path.is_file() else None
    try:
        spec = find_spec(module)
    except ImportError:
        spec = None
    if spec is None or not spec.origin:
        raise UserError(f"augment.translator: Python cannot find the module '{module}'. Is it on PYTHONPATH?")
    return Path(spec.origin)


@cache
def _parse(path: Path) -> tuple[str, list[str]]:
    tree, imports = ast.parse(path.read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
    return digest(ast.unparse(tree)), [name for name in imports if name.startswith("qa.")]
