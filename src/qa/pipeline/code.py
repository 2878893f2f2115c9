"""Digests of the code that a stage runs, blind to comments, layout, annotations and the wording of messages.

From a stage's `make`, each name is followed to its definition, through imports. A user's module counts whole.
"""

import ast
import re
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any, NamedTuple

from qa.errors import UserError
from qa.files import digest

# These cannot change what a stage produces, except through settings, which are in its key already.
INERT = (
    "qa.__version__",
    "qa.config.load",
    "qa.config.registry",
    "qa.config.schema",
    "qa.errors",
    "qa.files.atomic",
    "qa.files.fill_folder",
    "qa.files.writing",
    "qa.hardware",
    "qa.hub",
    "qa.paths",
    "qa.pipeline.job",
    "qa.pipeline.stage",
    "qa.progress",
    "qa.train.monitor",
)
ON_IMPORT, WHOLE = "", "*"  # Stand for a module's statements that define no name, and for all of it.
Reference = tuple[str, str]  # A module, and a name in it.


class Code(NamedTuple):
    digests: dict[str, str]  # By module.
    files: dict[str, int]  # When each was last changed.


@cache
def code_of(stage: Reference, named: tuple[str, ...], skip: tuple[str, ...]) -> Code:
    """Cover a stage's class, the modules that the config has `named`, and what they use, but for libraries."""
    for module in named:
        if not _locate(module):
            raise UserError(
                f"config.yaml: Python cannot find the module '{module}'. Put it beside config.yaml, or on PYTHONPATH."
            )
    packages = {"qa", *(module.partition(".")[0] for module in named)}
    ignored = tuple(f"{name}." for name in INERT + skip)
    sources: dict[str, dict[str, list[str]]] = defaultdict(dict)
    files, seen = {}, set()
    waiting = [stage, *((module, WHOLE) for module in named)]
    while waiting:
        module, name = reference = waiting.pop()
        if reference in seen or f"{module}.{name}.".startswith(ignored) or not (path := _own(module, packages)):
            continue
        seen.add(reference)
        files[str(path)], definitions = _definitions(module, path)
        if name == WHOLE or not f"{module}.".startswith("qa."):
            waiting += [(module, own) for own in definitions]
        if name in definitions:
            for source, uses in map(_describe, definitions[name]):
                sources[module].setdefault(name, []).append(source)
                waiting += [(module, use) if isinstance(use, str) else use for use in [*uses, ON_IMPORT]]
        # A package's name may be a module of its own, also where the package itself imports it.
        if name not in (ON_IMPORT, WHOLE) and path.name == "__init__.py":
            waiting.append((f"{module}.{name}", WHOLE))
    return Code({module: digest(own) for module, own in sorted(sources.items())}, files)


@cache
def _locate(module: str) -> Path | None:
    """Without importing the module's package, which may load torch."""
    top, *rest = module.split(".")
    if top in sys.stdlib_module_names or not top.isidentifier() or not (spec := find_spec(top)):
        return None
    roots = [Path(root, *rest) for root in spec.submodule_search_locations or ()]
    found = [path for root in roots for path in (root / "__init__.py", root.with_suffix(".py"))]
    found = found if rest or not spec.origin else [Path(spec.origin)]
    return next((path for path in found if path.suffix == ".py" and path.is_file()), None)


def _own(module: str, packages: set[str]) -> Path | None:
    """The file of a module that is this project's or the user's."""
    path = _locate(module)
    if path and module.partition(".")[0] not in packages:
        installed = {"site-packages", "dist-packages"} & set(path.parts)
        return None if installed or path.is_relative_to(sysconfig.get_path("stdlib")) else path
    return path


@cache
def _definitions(module: str, path: Path) -> tuple[int, dict[str, list[ast.stmt]]]:
    """When the file was changed, and the statements that define each of its names."""
    changed = path.stat().st_mtime_ns
    found: dict[str, list[ast.stmt]] = defaultdict(list)
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}.") from None
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for node in _Essence(package).visit(tree).body:
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
                found[name].append(node)
            case ast.AnnAssign(ast.Name(name)) | ast.TypeAlias(ast.Name(name)):
                found[name].append(node)
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    name = (alias.asname or alias.name).partition(".")[0].replace("*", ON_IMPORT)
                    found[name].append(_only(alias, node))
            case ast.stmt() if not isinstance(node, ast.Pass):
                found[ON_IMPORT].append(node)
    return changed, dict(found)


def _only(alias: ast.alias, statement: ast.Import | ast.ImportFrom) -> ast.stmt:
    return ast.Import([alias]) if isinstance(statement, ast.Import) else ast.ImportFrom(statement.module, [alias], 0)


@cache
def _describe(statement: ast.stmt) -> tuple[str, set[str | Reference]]:
    return ast.unparse(statement), {use for node in ast.walk(statement) for use in _uses(node)}


def _uses(node: ast.AST) -> Iterator[str | Reference]:
    match node:
        case ast.Name(name):
            yield name
        case ast.Import(names):
            yield from ((alias.name, WHOLE) for alias in names)
        case ast.ImportFrom(str(module), names):
            yield from ((module, alias.name) for alias in names)
        case ast.Constant(str(text)) if re.fullmatch(r"qa(\.\w+)+(:\w+)?", text):
            yield text.partition(":")[0], WHOLE


class _Essence(ast.NodeTransformer):
    """Drops what cannot change a result."""

    def __init__(self, package: str) -> None:
        self.package = package

    def generic_visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Expr(ast.Constant()) | ast.Expr(ast.Call(ast.Attribute(ast.Name("log")))):
                return None
            case ast.Raise(ast.Call() as error) | (ast.Call(ast.Name("UserError")) as error):
                error.args, error.keywords = [], []
            case ast.arg():
                node.annotation = None
            case ast.FunctionDef():
                node.returns = None
            case ast.ImportFrom() if node.level:
                node.module, node.level = resolve_name("." * node.level + (node.module or ""), self.package), 0
            case ast.ClassDef() if self.package == "qa.pipeline.stages":
                node.body = [own for own in node.body if isinstance(own, ast.FunctionDef) and own.name == "make"]
        return super().generic_visit(node)
